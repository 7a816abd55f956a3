site_name: pipefit
site_dir: dist/manual
# So that the built pages also open from the disk.
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

extra_css: [manual.css]

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Contents: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - how-to/install.md
      - how-to/sandbox.md
      - how-to/size-steps.md
      - how-to/waste.md
      - how-to/auto.md
      - how-to/out-of-memory.md
      - how-to/retry.md
      - how-to/interruptions.md
      - how-to/loops.md
      - how-to/workloads.md
      - how-to/queues.md
      - how-to/command-line.md
      - how-to/results.md
      - how-to/gitops.md
      - how-to/templates.md
      - how-to/schedules.md
      - how-to/sweeps.md
      - how-to/kubeflow.md
      - how-to/operations.md
      - how-to/upgrade.md
      - how-to/troubleshooting.md
  - Reference:
      - reference/api.md
      - SizedRun: reference/sizedrun.md
      - SizeProfile: reference/sizeprofile.md
      - SizeHistory: reference/sizehistory.md
      - SizedTemplate: reference/sizedtemplate.md
      - SizedRunSchedule: reference/sizedrunschedule.md
      - SizedRunSweep: reference/sizedrunsweep.md
      - reference/reasons.md
      - reference/commands.md
      - reference/python.md
      - reference/login.md
      - reference/pipelines.md
      - reference/sizing.md
      - reference/fit.md
      - reference/versions.md
      - reference/performance.md
  - Explanation:
      - explanation/lifecycle.md
      - explanation/measuring.md
      - explanation/trust.md
      - explanation/architecture.md
      - explanation/testing.md
