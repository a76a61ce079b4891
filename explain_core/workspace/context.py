"""What a job's function is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from explain_core.workspace.runner import output_path
from explain_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class JobContext:
    """The workspace, and the ways in which a job tells how it is going."""

    workspace: Workspace
    job_id: str
    report: Callable[..., None]

    def progress(self, message: str, fraction: float | None = None) -> None:
        """Say what is being done, and the share that is finished, if that is known."""
        self.report(message=message, fraction=fraction)

    def output(self, filename: str) -> Path:
        """Where to write the job's one file. The user downloads it under this name."""
        self.report(download=filename)
        return output_path(self.workspace.jobs.store.folder(self.job_id), filename)
