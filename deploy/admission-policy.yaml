# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sizes.pipefit.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - pipefit.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - sizedruns
      - sizeprofiles
      - sizedtemplates
      - sizedrunschedules
      - sizedrunsweeps
  matchConditions:
  - name: resized
    expression: 'oldObject == null || (object.kind != ''SizedRun'' ? dyn(object).spec != dyn(oldObject).spec : [''pipeline'', ''resources'', ''steps''].exists(f, dyn(object).spec[?f] != dyn(oldObject).spec[?f]))'
  variables:
  - name: spec
    expression: 'object.kind in [''SizedRunSchedule'', ''SizedRunSweep''] ? dyn(object).spec.template.spec : dyn(object).spec'
  - name: at
    expression: 'object.kind in [''SizedRunSchedule'', ''SizedRunSweep''] ? ''spec.template.spec'' : ''spec'''
  - name: parametersAxes
    expression: 'has(dyn(object).spec.matrix) && has(dyn(object).spec.matrix.parameters) ? dyn(object).spec.matrix.parameters.map(k, {''name'': dyn(k), ''of'': dyn(object).spec.matrix.parameters[k]}) : []'
  - name: stepsAxes
    expression: 'has(dyn(object).spec.matrix) && has(dyn(object).spec.matrix.steps) ? dyn(object).spec.matrix.steps.map(k, {''name'': dyn(k), ''of'': dyn(object).spec.matrix.steps[k]}) : []'
  - name: matrixSizes
    expression: |-
      !has(dyn(object).spec.matrix) ? [] :
      (size(variables.stepsAxes) > 0 ? variables.stepsAxes[0].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[0].name) + '[' + string(variables.stepsAxes[0].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 1 ? variables.stepsAxes[1].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[1].name) + '[' + string(variables.stepsAxes[1].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 2 ? variables.stepsAxes[2].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[2].name) + '[' + string(variables.stepsAxes[2].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 3 ? variables.stepsAxes[3].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[3].name) + '[' + string(variables.stepsAxes[3].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 4 ? variables.stepsAxes[4].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[4].name) + '[' + string(variables.stepsAxes[4].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 5 ? variables.stepsAxes[5].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[5].name) + '[' + string(variables.stepsAxes[5].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 6 ? variables.stepsAxes[6].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[6].name) + '[' + string(variables.stepsAxes[6].of.indexOf(s)) + ']'), 'is': s}) : []) +
      (size(variables.stepsAxes) > 7 ? variables.stepsAxes[7].of.map(s, {'at': dyn('spec.matrix.steps.' + string(variables.stepsAxes[7].name) + '[' + string(variables.stepsAxes[7].of.indexOf(s)) + ']'), 'is': s}) : [])
  - name: combinations
    expression: |-
      (size(variables.parametersAxes) > 0 ? double(size(variables.parametersAxes[0].of)) : 1.0) *
      (size(variables.parametersAxes) > 1 ? double(size(variables.parametersAxes[1].of)) : 1.0) *
      (size(variables.parametersAxes) > 2 ? double(size(variables.parametersAxes[2].of)) : 1.0) *
      (size(variables.parametersAxes) > 3 ? double(size(variables.parametersAxes[3].of)) : 1.0) *
      (size(variables.parametersAxes) > 4 ? double(size(variables.parametersAxes[4].of)) : 1.0) *
      (size(variables.parametersAxes) > 5 ? double(size(variables.parametersAxes[5].of)) : 1.0) *
      (size(variables.parametersAxes) > 6 ? double(size(variables.parametersAxes[6].of)) : 1.0) *
      (size(variables.parametersAxes) > 7 ? double(size(variables.parametersAxes[7].of)) : 1.0) *
      (size(variables.parametersAxes) > 8 ? double(size(variables.parametersAxes[8].of)) : 1.0) *
      (size(variables.parametersAxes) > 9 ? double(size(variables.parametersAxes[9].of)) : 1.0) *
      (size(variables.parametersAxes) > 10 ? double(size(variables.parametersAxes[10].of)) : 1.0) *
      (size(variables.parametersAxes) > 11 ? double(size(variables.parametersAxes[11].of)) : 1.0) *
      (size(variables.parametersAxes) > 12 ? double(size(variables.parametersAxes[12].of)) : 1.0) *
      (size(variables.parametersAxes) > 13 ? double(size(variables.parametersAxes[13].of)) : 1.0) *
      (size(variables.parametersAxes) > 14 ? double(size(variables.parametersAxes[14].of)) : 1.0) *
      (size(variables.parametersAxes) > 15 ? double(size(variables.parametersAxes[15].of)) : 1.0) *
      (size(variables.parametersAxes) > 16 ? double(size(variables.parametersAxes[16].of)) : 1.0) *
      (size(variables.parametersAxes) > 17 ? double(size(variables.parametersAxes[17].of)) : 1.0) *
      (size(variables.parametersAxes) > 18 ? double(size(variables.parametersAxes[18].of)) : 1.0) *
      (size(variables.parametersAxes) > 19 ? double(size(variables.parametersAxes[19].of)) : 1.0) *
      (size(variables.stepsAxes) > 0 ? double(size(variables.stepsAxes[0].of)) : 1.0) *
      (size(variables.stepsAxes) > 1 ? double(size(variables.stepsAxes[1].of)) : 1.0) *
      (size(variables.stepsAxes) > 2 ? double(size(variables.stepsAxes[2].of)) : 1.0) *
      (size(variables.stepsAxes) > 3 ? double(size(variables.stepsAxes[3].of)) : 1.0) *
      (size(variables.stepsAxes) > 4 ? double(size(variables.stepsAxes[4].of)) : 1.0) *
      (size(variables.stepsAxes) > 5 ? double(size(variables.stepsAxes[5].of)) : 1.0) *
      (size(variables.stepsAxes) > 6 ? double(size(variables.stepsAxes[6].of)) : 1.0) *
      (size(variables.stepsAxes) > 7 ? double(size(variables.stepsAxes[7].of)) : 1.0)
  - name: expression
    expression: dyn(object).spec.schedule.findAll('[^ \\t\\n]+')
  - name: sizes
    expression: |-
      (object.kind == 'SizeProfile' ? [{'at': dyn('spec'), 'is': variables.spec}] :
        (has(variables.spec.resources) ?
          [{'at': dyn(variables.at + '.resources'), 'is': variables.spec.resources}] : []) +
        (has(variables.spec.steps) ?
          variables.spec.steps.map(k,
            {'at': dyn(variables.at + '.steps.' + k), 'is': variables.spec.steps[k]}) : [])) + variables.matrixSizes
  - name: amounts
    expression: 'variables.sizes.map(s, {''at'': s.at, ''is'': s.is, ''amounts'': dyn((has(s.is.cpu) ? [{''field'': ''cpu'', ''resource'': ''cpu'', ''text'': (type(s.is.cpu) == map || type(s.is.cpu) == list ? ''...'' : string(s.is.cpu))}] : []) + (has(s.is.memory) ? [{''field'': ''memory'', ''resource'': ''memory'', ''text'': (type(s.is.memory) == map || type(s.is.memory) == list ? ''...'' : string(s.is.memory))}] : []) + (has(s.is.gpu) ? [{''field'': ''gpu'', ''resource'': ''nvidia.com/gpu'', ''text'': (type(s.is.gpu) == map || type(s.is.gpu) == list ? ''...'' : string(s.is.gpu))}] : []) + (has(s.is.sharedMemory) ? [{''field'': ''sharedMemory'', ''resource'': ''memory'', ''text'': (type(s.is.sharedMemory) == map || type(s.is.sharedMemory) == list ? ''...'' : string(s.is.sharedMemory))}] : []) + (has(s.is.oomRetry) ? [{''field'': ''oomRetry.maxMemory'', ''resource'': ''memory'', ''text'': (type(s.is.oomRetry.maxMemory) == map || type(s.is.oomRetry.maxMemory) == list ? ''...'' : string(s.is.oomRetry.maxMemory))}] : []) + (has(s.is.requests) ? s.is.requests.map(r, {''field'': ''requests.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.requests[r]) == map || type(s.is.requests[r]) == list ? ''...'' : string(s.is.requests[r]))}) : []) + (has(s.is.limits) ? s.is.limits.map(r, {''field'': ''limits.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.limits[r]) == map || type(s.is.limits[r]) == list ? ''...'' : string(s.is.limits[r]))}) : []))})'
  - name: sizesWithFallback
    expression: variables.sizes.filter(s, has(s.is.fallback))
  - name: sizesWithCases
    expression: variables.sizes.filter(s, has(s.is.byInput))
  - name: listedSizes
    expression: |-
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 0, {'at': dyn(string(s.at) + '.fallback[0]'), 'is': s.is.fallback[0]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 1, {'at': dyn(string(s.at) + '.fallback[1]'), 'is': s.is.fallback[1]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 2, {'at': dyn(string(s.at) + '.fallback[2]'), 'is': s.is.fallback[2]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 3, {'at': dyn(string(s.at) + '.fallback[3]'), 'is': s.is.fallback[3]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 4, {'at': dyn(string(s.at) + '.fallback[4]'), 'is': s.is.fallback[4]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 5, {'at': dyn(string(s.at) + '.fallback[5]'), 'is': s.is.fallback[5]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 6, {'at': dyn(string(s.at) + '.fallback[6]'), 'is': s.is.fallback[6]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 7, {'at': dyn(string(s.at) + '.fallback[7]'), 'is': s.is.fallback[7]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 0, {'at': dyn(string(s.at) + '.byInput[0]'), 'is': s.is.byInput[0]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 1, {'at': dyn(string(s.at) + '.byInput[1]'), 'is': s.is.byInput[1]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 2, {'at': dyn(string(s.at) + '.byInput[2]'), 'is': s.is.byInput[2]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 3, {'at': dyn(string(s.at) + '.byInput[3]'), 'is': s.is.byInput[3]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 4, {'at': dyn(string(s.at) + '.byInput[4]'), 'is': s.is.byInput[4]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 5, {'at': dyn(string(s.at) + '.byInput[5]'), 'is': s.is.byInput[5]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 6, {'at': dyn(string(s.at) + '.byInput[6]'), 'is': s.is.byInput[6]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 7, {'at': dyn(string(s.at) + '.byInput[7]'), 'is': s.is.byInput[7]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 8, {'at': dyn(string(s.at) + '.byInput[8]'), 'is': s.is.byInput[8]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 9, {'at': dyn(string(s.at) + '.byInput[9]'), 'is': s.is.byInput[9]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 10, {'at': dyn(string(s.at) + '.byInput[10]'), 'is': s.is.byInput[10]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 11, {'at': dyn(string(s.at) + '.byInput[11]'), 'is': s.is.byInput[11]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 12, {'at': dyn(string(s.at) + '.byInput[12]'), 'is': s.is.byInput[12]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 13, {'at': dyn(string(s.at) + '.byInput[13]'), 'is': s.is.byInput[13]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 14, {'at': dyn(string(s.at) + '.byInput[14]'), 'is': s.is.byInput[14]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 15, {'at': dyn(string(s.at) + '.byInput[15]'), 'is': s.is.byInput[15]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 16, {'at': dyn(string(s.at) + '.byInput[16]'), 'is': s.is.byInput[16]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 17, {'at': dyn(string(s.at) + '.byInput[17]'), 'is': s.is.byInput[17]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 18, {'at': dyn(string(s.at) + '.byInput[18]'), 'is': s.is.byInput[18]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 19, {'at': dyn(string(s.at) + '.byInput[19]'), 'is': s.is.byInput[19]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 20, {'at': dyn(string(s.at) + '.byInput[20]'), 'is': s.is.byInput[20]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 21, {'at': dyn(string(s.at) + '.byInput[21]'), 'is': s.is.byInput[21]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 22, {'at': dyn(string(s.at) + '.byInput[22]'), 'is': s.is.byInput[22]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 23, {'at': dyn(string(s.at) + '.byInput[23]'), 'is': s.is.byInput[23]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 24, {'at': dyn(string(s.at) + '.byInput[24]'), 'is': s.is.byInput[24]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 25, {'at': dyn(string(s.at) + '.byInput[25]'), 'is': s.is.byInput[25]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 26, {'at': dyn(string(s.at) + '.byInput[26]'), 'is': s.is.byInput[26]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 27, {'at': dyn(string(s.at) + '.byInput[27]'), 'is': s.is.byInput[27]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 28, {'at': dyn(string(s.at) + '.byInput[28]'), 'is': s.is.byInput[28]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 29, {'at': dyn(string(s.at) + '.byInput[29]'), 'is': s.is.byInput[29]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 30, {'at': dyn(string(s.at) + '.byInput[30]'), 'is': s.is.byInput[30]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 31, {'at': dyn(string(s.at) + '.byInput[31]'), 'is': s.is.byInput[31]})
  - name: listedAmounts
    expression: '(size(variables.listedSizes) > 500 ? [] : variables.listedSizes).map(s, {''at'': s.at, ''is'': s.is, ''amounts'': dyn((has(s.is.cpu) ? [{''field'': ''cpu'', ''resource'': ''cpu'', ''text'': (type(s.is.cpu) == map || type(s.is.cpu) == list ? ''...'' : string(s.is.cpu))}] : []) + (has(s.is.memory) ? [{''field'': ''memory'', ''resource'': ''memory'', ''text'': (type(s.is.memory) == map || type(s.is.memory) == list ? ''...'' : string(s.is.memory))}] : []) + (has(s.is.gpu) ? [{''field'': ''gpu'', ''resource'': ''nvidia.com/gpu'', ''text'': (type(s.is.gpu) == map || type(s.is.gpu) == list ? ''...'' : string(s.is.gpu))}] : []) + (has(s.is.sharedMemory) ? [{''field'': ''sharedMemory'', ''resource'': ''memory'', ''text'': (type(s.is.sharedMemory) == map || type(s.is.sharedMemory) == list ? ''...'' : string(s.is.sharedMemory))}] : []) + (has(s.is.oomRetry) ? [{''field'': ''oomRetry.maxMemory'', ''resource'': ''memory'', ''text'': (type(s.is.oomRetry.maxMemory) == map || type(s.is.oomRetry.maxMemory) == list ? ''...'' : string(s.is.oomRetry.maxMemory))}] : []) + (has(s.is.requests) ? s.is.requests.map(r, {''field'': ''requests.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.requests[r]) == map || type(s.is.requests[r]) == list ? ''...'' : string(s.is.requests[r]))}) : []) + (has(s.is.limits) ? s.is.limits.map(r, {''field'': ''limits.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.limits[r]) == map || type(s.is.limits[r]) == list ? ''...'' : string(s.is.limits[r]))}) : []))})'
  - name: templateFaults
    expression: |-
      object.kind != 'SizedTemplate' ? [] : (['kubeflow', 'capture', 'rerunToken', 'retryToken', 'retryFrom', 'suspend', 'cancel', 'workflowTTLSeconds'].map(f, f in variables.spec, 'spec.' + f) +
      (has(variables.spec.pipeline.kubeflowRef) ? ['spec.pipeline.kubeflowRef'] : []) +
      variables.sizes.map(s, has(s.is.preemptionRetries) && !(s.is.preemptionRetries in [dyn(0), dyn([])]), string(s.at) + '.preemptionRetries') +
      variables.sizes.map(s, has(s.is.fallback) && !(s.is.fallback in [dyn(0), dyn([])]), string(s.at) + '.fallback') +
      variables.sizes.map(s, has(s.is.fallbackAfterSeconds) && !(s.is.fallbackAfterSeconds in [dyn(0), dyn([])]), string(s.at) + '.fallbackAfterSeconds') +
      variables.sizes.map(s, s.is.?oomRetry.?inPlace.orValue(false), string(s.at) + '.oomRetry.inPlace')).map(f, f + ': it needs a SizedRun, since Argo runs a template without pipefit; remove it, or start SizedRuns')
  - name: cancelFaults
    expression: 'object.kind in [''SizedRunSchedule'', ''SizedRunSweep''] && variables.spec.?cancel.orValue(false) ? [''spec.template.spec.cancel: every run would be cancelled before it starts; remove it''] : []'
  - name: scheduleFaults
    expression: |-
      object.kind != 'SizedRunSchedule' ? [] :
      variables.expression.join(' ').lowerAscii() in ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'] ? [] :
      variables.expression.join(' ').matches('(?i)^@every +(?:[0-9]{1,6}(?:[.][0-9]{1,6})?[hms]){1,3}$') ? [] :
      variables.expression.join(' ').matches('(?i)tz=') ? ['spec.schedule: "' + variables.expression.join(' ') + '" names a zone; move that to spec.timeZone'] :
      size(variables.expression) != 5 ? ['spec.schedule: "' + variables.expression.join(' ') + '" does not have 5 fields; write the minute, hour, day of the month, month and day of the week, such as 30 2 * * MON-FRI'] :
      !variables.expression[0].matches('(?i)^(?:[*?]|(?:[0-5]?[0-9])(?:-(?:[0-5]?[0-9]))?)(?:/0*[1-9][0-9]{0,3})?(?:,(?:[*?]|(?:[0-5]?[0-9])(?:-(?:[0-5]?[0-9]))?)(?:/0*[1-9][0-9]{0,3})?)*$') ? ['spec.schedule: "' + variables.expression[0] + '" will not do as the minute; use 0 to 59, with * , - and /'] :
      !variables.expression[1].matches('(?i)^(?:[*?]|(?:[01]?[0-9]|2[0-3])(?:-(?:[01]?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]{0,3})?(?:,(?:[*?]|(?:[01]?[0-9]|2[0-3])(?:-(?:[01]?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]{0,3})?)*$') ? ['spec.schedule: "' + variables.expression[1] + '" will not do as the hour; use 0 to 23, with * , - and /'] :
      !variables.expression[2].matches('(?i)^(?:[*?]|(?:0?[1-9]|[12][0-9]|3[01])(?:-(?:0?[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]{0,3})?(?:,(?:[*?]|(?:0?[1-9]|[12][0-9]|3[01])(?:-(?:0?[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]{0,3})?)*$') ? ['spec.schedule: "' + variables.expression[2] + '" will not do as the day of the month; use 1 to 31, with * , - and /'] :
      !variables.expression[3].matches('(?i)^(?:[*?]|(?:0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]{0,3})?(?:,(?:[*?]|(?:0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]{0,3})?)*$') ? ['spec.schedule: "' + variables.expression[3] + '" will not do as the month; use 1 to 12 or JAN, with * , - and /'] :
      !variables.expression[4].matches('(?i)^(?:[*?]|(?:0?[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0?[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]{0,3})?(?:,(?:[*?]|(?:0?[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0?[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]{0,3})?)*$') ? ['spec.schedule: "' + variables.expression[4] + '" will not do as the day of the week; use 0 (Sunday) to 6 or MON, with * , - and /'] :
      []
  - name: matrixFaults
    expression: |-
      object.kind != 'SizedRunSweep' ? [] :
      size(variables.parametersAxes) + size(variables.stepsAxes) == 0 ? ['spec.matrix: it has nothing to vary; give it parameters or steps, each with a list'] :
      variables.combinations <= 1000.0 ? [] : ['spec.matrix: it has ' + string(variables.combinations) + ' combinations, and a sweep may have 1000; drop values, or split it']
  - name: sourceFaults
    expression: |-
      object.kind == 'SizeProfile' || size(['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline)) == 1 ? [] : [variables.at + '.pipeline: ' +
        (size(['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline)) == 0 ? 'it names no source' : 'it has ' + ['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline).join(' and ')) +
        '; set exactly one of inline, configMapRef, workflowTemplateRef, kubeflowRef']
  - name: nameFaults
    expression: |-
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(!a.field.matches('^(requests|limits)') ? '' :
      a.resource in {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'} ? '"' + a.resource + '" is not a resource name; did you mean ' + {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'}[a.resource] + '?' :
      !a.resource.matches('^(?:cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,5}[KMG]i|[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*/[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$') ? '"' + a.resource + '" is not a resource name; use cpu, memory, ephemeral-storage, hugepages-2Mi or a name with a domain, such as nvidia.com/gpu' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: grammarFaults
    expression: |-
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(size(a.text) <= 40 && a.text.matches('^[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[KMGTPE]i|[eE][+-]?[0-9]{1,2}|[numkMGTPE])?$') ? '' :
      a.text.matches('(?i)^ *auto *$') && !(a.field in ['cpu', 'memory', 'requests.cpu', 'requests.memory']) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' works only for cpu and memory, and not in limits; write an amount' :
      a.text == 'auto' ? '' :
      a.text.matches('(?i)^ *auto *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean auto?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]ib? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]b? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii().replace('K', 'k') + ' or ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *(v?cpus?|cores?|gpus?)? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + '?' :
      true ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: valueFaults
    expression: |-
      size(variables.grammarFaults) > 0 ? [] :
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.text == 'auto' || quantity(a.text).compareTo(quantity('0')) == 0 ? '' :
      a.text.startsWith('-') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is negative; write an amount of 0 or more' :
      quantity(a.text).compareTo(quantity('8Ei')) >= 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is too large for Kubernetes; write less than 8Ei' :
      a.resource.contains('/') && quantity(a.text).asApproximateFloat() != double(int(quantity(a.text).asApproximateFloat())) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a whole number; devices cannot be split, so write ' + string(int(quantity(a.text).asApproximateFloat()) + 1) :
      a.resource == 'cpu' && a.text.matches('[kKMGTPE]i?$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' has a unit of memory, which makes it a vast number of CPUs; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + (a.text.contains('M') ? 'm?' : '?') :
      a.resource.matches('^(memory|ephemeral-storage|hugepages-.*)$') && !a.text.matches('[kKMGTPE]i?$') && quantity(a.text).compareTo(quantity('1000000')) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + (a.text.endsWith('m') ? ' is in thousandths of a byte; did you mean ' : ' is in bytes; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Gi or ') + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Mi?' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: conflicts
    expression: |-
      size(variables.grammarFaults) > 0 ? [] :
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.field in ['cpu', 'memory'] && has(s.is.requests) && a.field in s.is.requests ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is short for requests.' + a.field + ', also set; keep one of them' :
      a.field == 'gpu' && s.amounts.exists(b, b.field != 'gpu' && b.resource == (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu')) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' counts ' + (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu') + ', also set in requests or limits; keep one of them' :
      a.text == 'auto' ? '' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above the limit "' + string(s.is.limits[a.resource]) + '"; lower it or raise the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && a.resource.matches('/|^hugepages-') && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' must equal the limit "' + string(s.is.limits[a.resource]) + '"; set only the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && a.resource == 'memory' && has(s.is.oomRetry) && quantity(a.text).compareTo(quantity(string(s.is.oomRetry.maxMemory))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above oomRetry.maxMemory "' + string(s.is.oomRetry.maxMemory) + '"; raise maxMemory' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: replicaFaults
    expression: 'has(variables.spec.resources) && has(variables.spec.resources.replicas) ? [variables.at + ''.resources.replicas: spec.resources leaves workloads alone; move it to spec.steps, under STEP or STEP/ROLE''] : []'
  - name: caseFaults
    expression: 'variables.sizesWithCases.exists(s, s.at == variables.at + ''.resources'' && size(s.is.byInput) > 0) ? [variables.at + ''.resources.byInput: each step has inputs of its own; move it to spec.steps, under the step''] : []'
  - name: countFaults
    expression: 'size(variables.listedSizes) > 500 ? [variables.at + ''.steps: it has '' + string(size(variables.listedSizes)) + (size(variables.sizesWithCases) > 0 ? '' cases of byInput and fallback sizes, and a run may have 500; let them share a glob'' : '' fallback sizes, and a run may have 500; let steps share a list through a glob'')] : []'
  - name: nameFaultsInLists
    expression: |-
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(!a.field.matches('^(requests|limits)') ? '' :
      a.resource in {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'} ? '"' + a.resource + '" is not a resource name; did you mean ' + {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'}[a.resource] + '?' :
      !a.resource.matches('^(?:cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,5}[KMG]i|[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*/[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$') ? '"' + a.resource + '" is not a resource name; use cpu, memory, ephemeral-storage, hugepages-2Mi or a name with a domain, such as nvidia.com/gpu' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: grammarFaultsInLists
    expression: |-
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(size(a.text) <= 40 && a.text.matches('^[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[KMGTPE]i|[eE][+-]?[0-9]{1,2}|[numkMGTPE])?$') ? '' :
      a.text.matches('(?i)^ *auto *$') && !(a.field in ['cpu', 'memory', 'requests.cpu', 'requests.memory']) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' works only for cpu and memory, and not in limits; write an amount' :
      a.text == 'auto' ? '' :
      a.text.matches('(?i)^ *auto *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean auto?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]ib? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]b? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii().replace('K', 'k') + ' or ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *(v?cpus?|cores?|gpus?)? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + '?' :
      true ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: valueFaultsInLists
    expression: |-
      size(variables.grammarFaultsInLists) > 0 ? [] :
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.text == 'auto' || quantity(a.text).compareTo(quantity('0')) == 0 ? '' :
      a.text.startsWith('-') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is negative; write an amount of 0 or more' :
      quantity(a.text).compareTo(quantity('8Ei')) >= 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is too large for Kubernetes; write less than 8Ei' :
      a.resource.contains('/') && quantity(a.text).asApproximateFloat() != double(int(quantity(a.text).asApproximateFloat())) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a whole number; devices cannot be split, so write ' + string(int(quantity(a.text).asApproximateFloat()) + 1) :
      a.resource == 'cpu' && a.text.matches('[kKMGTPE]i?$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' has a unit of memory, which makes it a vast number of CPUs; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + (a.text.contains('M') ? 'm?' : '?') :
      a.resource.matches('^(memory|ephemeral-storage|hugepages-.*)$') && !a.text.matches('[kKMGTPE]i?$') && quantity(a.text).compareTo(quantity('1000000')) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + (a.text.endsWith('m') ? ' is in thousandths of a byte; did you mean ' : ' is in bytes; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Gi or ') + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Mi?' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: conflictsInLists
    expression: |-
      size(variables.grammarFaultsInLists) > 0 ? [] :
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.field in ['cpu', 'memory'] && has(s.is.requests) && a.field in s.is.requests ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is short for requests.' + a.field + ', also set; keep one of them' :
      a.field == 'gpu' && s.amounts.exists(b, b.field != 'gpu' && b.resource == (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu')) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' counts ' + (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu') + ', also set in requests or limits; keep one of them' :
      a.text == 'auto' ? '' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above the limit "' + string(s.is.limits[a.resource]) + '"; lower it or raise the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && a.resource.matches('/|^hugepages-') && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' must equal the limit "' + string(s.is.limits[a.resource]) + '"; set only the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && a.resource == 'memory' && has(s.is.oomRetry) && quantity(a.text).compareTo(quantity(string(s.is.oomRetry.maxMemory))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above oomRetry.maxMemory "' + string(s.is.oomRetry.maxMemory) + '"; raise maxMemory' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  validations:
  - expression: size(variables.templateFaults) == 0
    messageExpression: string(variables.templateFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.cancelFaults) == 0
    messageExpression: string(variables.cancelFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.scheduleFaults) == 0
    messageExpression: string(variables.scheduleFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.matrixFaults) == 0
    messageExpression: string(variables.matrixFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.sourceFaults) == 0
    messageExpression: string(variables.sourceFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.nameFaults) == 0
    messageExpression: string(variables.nameFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.grammarFaults) == 0
    messageExpression: string(variables.grammarFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.valueFaults) == 0
    messageExpression: string(variables.valueFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.conflicts) == 0
    messageExpression: string(variables.conflicts[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.replicaFaults) == 0
    messageExpression: string(variables.replicaFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.caseFaults) == 0
    messageExpression: string(variables.caseFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.countFaults) == 0
    messageExpression: string(variables.countFaults[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.nameFaultsInLists) == 0
    messageExpression: string(variables.nameFaultsInLists[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.grammarFaultsInLists) == 0
    messageExpression: string(variables.grammarFaultsInLists[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.valueFaultsInLists) == 0
    messageExpression: string(variables.valueFaultsInLists[0])
    message: the spec is not valid; `pipefit validate` says why
  - expression: size(variables.conflictsInLists) == 0
    messageExpression: string(variables.conflictsInLists[0])
    message: the spec is not valid; `pipefit validate` says why
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sizes.pipefit.dev
spec:
  policyName: sizes.pipefit.dev
  validationActions:
  - Deny
