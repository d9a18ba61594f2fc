"""What the functions return: a command's report, and its other forms."""

import html
import json
from typing import Any, TypeVar

from . import _native, results
from ._progress import Progress, polling

OutputType = TypeVar("OutputType", bound="Output")

FRAME_STYLE = "width: 100%; height: 720px; border: 0; resize: vertical"


class Output(results.Record):
    """A whole result. `print` gives the command's text."""

    _forms: _native.Output

    def __str__(self) -> str:
        return form(self._forms, "text")

    def __reduce__(self) -> tuple[Any, ...]:
        # The other forms belong to this process, so a copy is of the report alone.
        report_class = next(base for base in type(self).__mro__ if base.__module__ == results.__name__)
        return (report_class.from_dict, (self._json,))  # type: ignore[attr-defined]

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


class PagedOutput(Output):
    """A result that has a page, which is also its display in a notebook."""

    def html(self, *, progress: Progress = None) -> str:
        """What `--format html` writes: one page that needs nothing but a browser."""
        with polling(progress) as poll:
            return self._forms.page(poll)

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and scripts cannot touch the notebook's.
        return f'<iframe sandbox="allow-scripts" style="{FRAME_STYLE}" srcdoc="{html.escape(self.html())}"></iframe>'


class RunOutput(PagedOutput, results.Report):
    """The result of `run`."""


class ExplainOutput(PagedOutput, results.ExplainReport):
    """The result of `explain`."""


class DiagnoseOutput(Output, results.Diagnosis):
    """The result of `diagnose`."""


class DiffOutput(PagedOutput, results.DiffReport):
    """The result of `diff`."""


class CompareOutput(PagedOutput, results.Comparison):
    """The result of `compare`."""

    def csv(self) -> str:
        """A record for each row of each ranking."""
        return form(self._forms, "csv")


class ReentryOutput(PagedOutput, results.CarriedStateReport):
    """The result of `reentry`."""


class GraphOutput(Output, results.Graphs):
    """The result of `dependence_graphs`."""

    def dot(self) -> str:
        """All the graphs, for Graphviz."""
        return str(self)


class TuneOutput(Output, results.TuneReport):
    """The result of `tune`."""

    def ir(self) -> str | None:
        """The input's IR with the new directives. None unless the input is source or IR for an AMD GPU."""
        return self._forms.form("ir")

    def assembly(self) -> str | None:
        """What the compiler made of that."""
        return self._forms.form("assembly")

    def patch(self) -> str | None:
        """A unified diff of the source, if `form` has asked for one and something beats the input."""
        return self._forms.form("patch")

    def flydsl(self) -> str:
        """Lines to paste into a FlyDSL kernel."""
        return form(self._forms, "flydsl")

    def hip(self) -> str:
        """Lines to paste into HIP C++."""
        return form(self._forms, "hip")

    def strategy_file(self) -> str | None:
        """The first function's, or None if nothing beats the input. Raises where the winner has no such form."""
        return self._forms.form("strategy")


def read(output_class: type[OutputType], forms: _native.Output) -> OutputType:
    output = output_class.from_dict(json.loads(form(forms, "json")))
    vars(output)["_forms"] = forms
    return output


def form(forms: _native.Output, name: str) -> str:
    text = forms.form(name)
    assert text is not None, f"every such result has {name}"
    return text
