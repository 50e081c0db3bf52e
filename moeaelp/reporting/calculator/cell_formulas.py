"""The workbook's columns and their formulas, which calculate what `predict` does.

Whatever grows with the lenses or the predictors is looked up in a range, so that no formula meets
Excel's limits on nesting or length, and no text of a user's is ever part of one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.wording import column_letters
from moeaelp.methods.equation import Equation
from moeaelp.methods.notation import sheet_optics, sheet_position
from moeaelp.methods.rules import LENS
from moeaelp.methods.uncertainty import cautions
from moeaelp.methods.uncertainty.scaled_intervals import ScaledIntervals
from moeaelp.optics.vergence import AQUEOUS, VERTEX
from moeaelp.reporting.calculator.entries import entries, value_formula
from moeaelp.reporting.formatting import capitalised, with_unit
from moeaelp.reporting.labels import column_label

ROW = "\0"  # stands for the row's number
LENS_COLUMNS = ("Lens", "Intercept", "Training eyes", "Added variance")
_NUDGE = 1e-3  # mm, for the slope of the refraction


class Key(NamedTuple):
    """A column of the sheet Calculator.

    The visible kinds are "chosen" (text), "typed" (a measurement) and "result". The hidden ones
    are "read" (an entry in our units), "value" (one of the model's columns) and "step".
    """

    kind: str
    name: str


class Calculation:
    """`headings` has every column in order, `formulas` those that are calculated, and `lenses`
    and `numbers` the rows of the sheets of those names."""

    def __init__(self, equation: Equation, outcome: str) -> None:
        self.equation, model = equation, equation.model
        self.gives_powers = sheet_optics(model, str) is not None
        intervals = equation.intervals
        is_usable = isinstance(intervals, ScaledIntervals) and intervals.multiplier is not None
        self.gives_interval = is_usable and (self.gives_powers or not model.target.is_refraction)
        self.entries = entries(equation, self.gives_powers)
        # Those on which likeness is judged come first, so that they are one range.
        judged = equation.likeness.names if equation.likeness else ()
        self.values = list(dict.fromkeys([*judged, *model.needs]))
        self.numbers: list[list[object]] = []

        typed = {"label": "Label, for your own use", "eye": "Eye"}
        typed |= {LENS: "Lens"} if equation.lenses else {}
        steps = ["lens", "faulty", "ready", "intercept", "position", "distance", "beyond", "reach"]
        self.headings = {Key("chosen", name): heading for name, heading in typed.items()}
        self.headings |= {Key("typed", entry.name): entry.heading for entry in self.entries}
        self.headings |= {Key("result", name): text for name, text in self._results(outcome)}
        self.headings |= {
            Key("read", e.name): f"working {i}" for i, e in enumerate(self.entries, 1)
        }
        for key in (*(Key("value", n) for n in self.values), *(Key("step", n) for n in steps)):
            self.headings[key] = f"working {len(self.headings)}"
        self._letters = {key: column_letters(place) for place, key in enumerate(self.headings)}
        self.formulas = dict(self._checks())
        ready = self.cell("step", "ready")
        self.formulas |= {
            key: f'IF({ready},IFERROR({formula},""),"")' for key, formula in self._calculated()
        }
        self.formulas[Key("result", "note")] = self._note()

    def cell(self, kind: str, name: str) -> str:
        return f"${self._letters[Key(kind, name)]}{ROW}"

    @property
    def lenses(self) -> list[list[object]]:
        equation, names = self.equation, {LENS: np.array(list(self.equation.lenses))}
        intercepts = sheet_position(equation.model, str)[0].at(names)
        rows = [list(equation.lenses), intercepts.tolist(), list(equation.lenses.values())]
        if isinstance(equation.intervals, ScaledIntervals):
            rows.append(equation.intervals.lens.at(names).tolist())
        return [list(row) for row in zip(*rows, strict=True)]

    def lens_range(self, heading: str) -> str:
        letter = column_letters(LENS_COLUMNS.index(heading))
        return f"Lenses!${letter}$2:${letter}${len(self.equation.lenses) + 1}"

    def is_outside(self, name: str) -> str:
        (least, most), value = self.equation.ranges[name], self.cell("value", name)
        least, most = least - cautions.SLACK, most + cautions.SLACK
        return f"AND(ISNUMBER({value}),OR({value}<{least!r},{value}>{most!r}))"

    def _results(self, outcome: str) -> Iterator[tuple[str, str]]:
        target = self.equation.model.target
        position = "Predicted lens position (mm)" if target.optics else f"Predicted: {outcome}"
        if self.gives_powers:
            yield "power_for_target", "IOL power for the target refraction (D)"
            for side in ("lower", "upper"):
                yield f"power_{side}", f"{side.capitalize()} 0.5 D step (D)"
                yield f"refraction_{side}", f"Refraction with the {side} step (D)"
            yield "predicted_refraction", "Predicted refraction for the IOL power (D)"
        if not target.is_refraction:
            yield "position", position
        if self.gives_interval:
            of = f"{self.equation.intervals.coverage:.0%} interval"
            of += " of the refraction" if target.is_refraction else ""
            yield from ((end, with_unit(f"{of}, {end}", target.unit)) for end in ("low", "high"))
        if target.is_refraction:
            yield "position", position
        yield "note", "Note"

    def _stored(self, title: str, *rows: Sequence[object]) -> str:
        """Puts rows on the sheet Numbers, and returns their range."""
        first = len(self.numbers) + 1
        self.numbers += [[title, *row] for row in rows]
        return f"Numbers!$B${first}:${column_letters(len(rows[0]))}${len(self.numbers)}"

    def _range(self, kind: str, names: Sequence[str]) -> str:
        return f"{self.cell(kind, names[0])}:{self.cell(kind, names[-1])}"

    def _typed(self, kind: str, name: str) -> str:
        """This row's cell, by position. A plain reference would follow a cut and paste."""
        letter = self._letters[Key(kind, name)]
        return f"INDEX(${letter}:${letter},ROW())"

    def _of_lens(self, heading: str, otherwise: float) -> str:
        if not self.equation.lenses:
            return repr(otherwise)
        return f"INDEX({self.lens_range(heading)},{self.cell('step', 'lens')})"

    def _first(self, marks: str, count: int) -> str:
        """A formula for the place of the first true mark, counted from the end; 0 for none."""
        return f"SUMPRODUCT(MAX(({marks})*{self._stored('From the end', range(count, 0, -1))}))"

    def _checks(self) -> Iterator[tuple[Key, str]]:
        """Pasting gets past a cell's validation, so each entry is checked again here."""
        for entry in self.entries:
            typed = self._typed("typed", entry.name)
            number = f"IF({typed}>100,{typed}/1000,{typed})" if entry.name == "cct" else typed
            read = f'IF(ISNUMBER({typed}),{number},{typed}&"")'
            if entry.name == "sex":
                zero, one = (self._stored("Sex", [code]) for code in self.equation.sex_codes)
                read = f'IF({typed}&""={one},1,IF({typed}&""={zero},0,IF({typed}="","","?")))'
            yield Key("read", entry.name), read
        lens = "1"
        if lenses := self.equation.lenses:
            names, chosen = self.lens_range("Lens"), self._typed("chosen", LENS)
            # MATCH would take * and ? in a name for wildcards.
            lens = f'SUMPRODUCT(({names}={chosen}&"")*(ROW({names})-1))'
            lens = f'IF({chosen}="",1,{lens})' if len(lenses) == 1 else lens
        yield Key("step", "lens"), lens
        read = self._range("read", [entry.name for entry in self.entries])
        required = self._stored("Required", [int(entry.is_required) for entry in self.entries])
        low = self._stored("Least possible", [entry.low for entry in self.entries])
        high = self._stored("Most possible", [entry.high for entry in self.entries])
        is_faulty = (
            f'(({read}<>"")+{required}>0)*(({read}<{low})+({read}>{high})+1-ISNUMBER({read})>0)'
        )
        yield Key("step", "faulty"), self._first(is_faulty, len(self.entries))
        lens, faulty = self.cell("step", "lens"), self.cell("step", "faulty")
        yield Key("step", "ready"), f"IFERROR(AND({lens}>0,{faulty}=0),FALSE)"

    def _calculated(self) -> Iterator[tuple[Key, str]]:
        equation, model = self.equation, self.equation.model
        read = {entry.name: self.cell("read", entry.name) for entry in self.entries}
        for name in self.values:
            yield Key("value", name), value_formula(equation, name, read)
        intercept, terms = sheet_position(model, self._value)
        yield Key("step", "intercept"), self._of_lens("Intercept", intercept.pooled)
        yield Key("step", "position"), self.cell("step", "intercept") + terms
        position = self.cell("step", "position")
        if model.target.is_lens_position:
            position = f"IF({self._is_outside_the_eye()},NA(),{position})"
        yield Key("result", "position"), position

        values = self._range("value", self.values)
        least, most = np.transpose([equation.ranges[name] for name in self.values])
        least = self._stored("Least in training", (least - cautions.SLACK).tolist())
        most = self._stored("Most in training", (most + cautions.SLACK).tolist())
        beyond = self._first(f"({values}<{least})+({values}>{most})", len(self.values))
        yield Key("step", "beyond"), beyond
        yield Key("step", "distance"), self._distance()
        if self.gives_powers:
            yield from self._powers()
        if self.gives_interval:
            yield from self._interval()

    def _value(self, name: str) -> str:
        return self.cell("value", name)

    def _is_outside_the_eye(self) -> str:
        position = self.cell("step", "position")
        behind = f",{position}>={self._value('al')}" if "al" in self.values else ""
        return f"OR({position}<=0{behind})"

    def _distance(self) -> str:
        if not (likeness := self.equation.likeness) or not likeness.names:
            return "0"
        means = self._stored("Mean in training", likeness.means)
        weights = self._stored("Whitening", *likeness.triangle.T.tolist())
        return f"SUMPRODUCT(MMULT({self._range('value', likeness.names)}-{means},{weights})^2)"

    def _optics(self) -> tuple[str, str, str]:
        optics = sheet_optics(self.equation.model, self._value)
        assert optics is not None
        return optics

    def _refraction(self, power: str, nudge: float = 0) -> str:
        (length, cornea, offset), n = self._optics(), f"{AQUEOUS:g}"
        d = f"({self.cell('result', 'position')}{nudge:+})"
        wanting = f"({n}/({n}/({n}/({length}-{d})-{power})+{d})-{cornea})"
        return f"({wanting}/(1+{VERTEX / 1000:g}*{wanting})+{offset})"

    def _powers(self) -> Iterator[tuple[Key, str]]:
        (length, cornea, offset), n = self._optics(), f"{AQUEOUS:g}"
        d, step = self.cell("result", "position"), cautions.POWER_STEP
        aim = f"(N({self.cell('read', 'target_refraction')})-{offset})"
        wanted = f"{cornea}+{aim}/(1-{VERTEX / 1000:g}*{aim})"
        power, lower = (self.cell("result", name) for name in ("power_for_target", "power_lower"))
        chosen = self.cell("read", "iol_power")
        formulas = {
            "power_for_target": f"{n}/({length}-{d})-{n}/({n}/({wanted})-{d})",
            "power_lower": f"INT({power}/{step}+{cautions.SLACK})*{step}",
            "power_upper": f"{lower}+{step}",
            "refraction_lower": self._refraction(lower),
            "refraction_upper": self._refraction(self.cell("result", "power_upper")),
            "predicted_refraction": f'IF({chosen}="","",{self._refraction(chosen)})',
        }
        for name, formula in formulas.items():
            yield Key("result", name), f'IF({d}="","",{formula})'

    def _interval(self) -> Iterator[tuple[Key, str]]:
        intervals, position = self.equation.intervals, self.cell("result", "position")
        assert isinstance(intervals, ScaledIntervals)
        centre, slope = position, "1"
        if self.equation.model.target.is_refraction:
            chosen = self.cell("read", "iol_power")
            power = f'IF({chosen}="",{self.cell("result", "power_for_target")},{chosen})'
            ahead, behind = (self._refraction(power, nudge) for nudge in (_NUDGE, -_NUDGE))
            centre, slope = self._refraction(power), f"(({ahead}-{behind})/{2 * _NUDGE})"
        lens = self._of_lens("Added variance", intervals.lens.pooled)
        reach = intervals.sheet_reach(self.cell("step", "distance"), lens, slope, self._value)
        yield Key("step", "reach"), reach
        for end, sign in (("low", "-"), ("high", "+")):
            formula = f"{centre}{sign}{self.cell('step', 'reach')}"
            yield Key("result", end), f'IF({position}="","",{formula})'

    def _note(self) -> str:
        equation, position = self.equation, self.cell("step", "position")
        faulty, beyond = self.cell("step", "faulty"), self.cell("step", "beyond")

        def named(title: str, names: list[str], from_the_end: str) -> str:
            return f"INDEX({self._stored(title, names)},1,{len(names) + 1}-{from_the_end})"

        def say(condition: str, text: str) -> str:
            return f'IF({condition},"{capitalised(text)}. ","")'

        ranges = [
            "{}, {:g} to {:g}".format(column_label(name), *equation.ranges[name])
            for name in self.values
        ]
        which = named("Training range", ranges, beyond)
        notes = [f'IF({beyond}>0,"Outside the training range: "&{which}&". ","")']
        if likeness := equation.likeness:
            is_unlike = f"AND({beyond}=0,{self.cell('step', 'distance')}>{likeness.limit!r})"
            notes.append(say(is_unlike, cautions.UNLIKE))
        if equation.lenses:
            few = f"{self._of_lens('Training eyes', 0)}<{cautions.FEW_EYES}"
            notes.append(say(few, f"this lens had under {cautions.FEW_EYES} training eyes"))
        if equation.model.target.is_lens_position:
            (low, high), outside = cautions.PLAUSIBLE_POSITIONS, self._is_outside_the_eye()
            notes.append(say(outside, cautions.OUTSIDE_THE_EYE))
            is_odd = f"AND(NOT({outside}),OR({position}<{low},{position}>{high}))"
            notes.append(say(is_odd, cautions.IMPLAUSIBLE))
        if self.gives_powers:
            power, made = f"N({self.cell('result', 'power_for_target')})", COLUMNS["iol_power"]
            notes.append(say(f"OR({power}<{made.low},{power}>{made.high})", cautions.NOT_MADE))

        read = self._range("read", [entry.name for entry in self.entries])
        entry = named("Entry", [entry.heading for entry in self.entries], faulty)
        waiting = f'IF({faulty}>0,"Enter or check: "&{entry},"Choose a lens from the list.")'
        return (
            f"IFERROR(IF({self.cell('step', 'ready')},TRIM({'&'.join(notes)}),"
            f'IF(SUMPRODUCT(--({read}<>""))=0,"",{waiting})),"Check the entries.")'
        )
