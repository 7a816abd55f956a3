"""One line for each figure."""


def report(measure: str, figure: object) -> None:
    print(f"{measure:<68} {figure}", flush=True)


def report_against(
    measure: str, figure: float, form: str, *, most: float | None = None, least: float | None = None
) -> None:
    """`form` writes both the figure and its target, as "{:.0f} MB" does."""
    if most is not None:
        target, met = f"at most {form.format(most)}", figure <= most
    else:
        assert least is not None
        target, met = f"at least {form.format(least)}", figure >= least
    report(measure, f"{form.format(figure):<14} {target:<24} {'met' if met else 'MISSED'}")
