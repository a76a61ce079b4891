"""Files in and out, streamed, so that their size never shows in memory."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask, Response, request, send_file
from flask.typing import ResponseReturnValue

from components.server.roles import needs
from explain_core.errors import InputError, message_for
from explain_core.limits import MAX_FILE_BYTES, check_file_size
from explain_core.workspace import NotFoundError, Workspace, check_current

UPLOAD_URL = "/files/upload"


def job_file_url(job_id: str) -> str:
    """Where a finished job's file is downloaded."""
    return f"/files/job/{job_id}"


def model_file_url(model_id: str) -> str:
    """Where a stored model is downloaded, as the file that `load_model` opens."""
    return f"/files/model/{model_id}"


def add_transfers(server: Flask, workspace: Workspace) -> None:
    """Add the routes for uploads and downloads."""

    @server.post(UPLOAD_URL)
    @needs("editor")
    def upload() -> ResponseReturnValue:
        request.max_content_length = MAX_FILE_BYTES + 1
        try:
            check_file_size(request.content_length or 0)
        except InputError as error:
            return {"error": str(error)}, 413
        try:
            stored = workspace.uploads.receive(request.stream, request.args.get("name", "file"))
        except (InputError, OSError) as error:
            return {"error": message_for(error)}, 400 if isinstance(error, InputError) else 507
        return {"upload_id": stored.id, "name": stored.name}

    @server.get(job_file_url("<job_id>"))
    @needs("viewer")
    def job_file(job_id: str) -> Response:
        path, job = workspace.jobs.file(job_id), workspace.jobs.get(job_id)
        check_current(workspace, job)
        name = " ".join(str(job.download).split())
        return send_file(path, as_attachment=True, download_name=name)

    @server.get(model_file_url("<model_id>"))
    @needs("viewer")
    def model_file(model_id: str) -> Response:
        info = workspace.models.get(model_id)
        name = f"{info.name}.glassboost"
        file: Path | BytesIO = workspace.models.file(model_id)
        # What it has gained since it was stored goes along: bands, a cut-off, notations.
        if info.is_old or any(workspace.models.version(model_id)):
            with TemporaryDirectory() as folder:
                workspace.open(model_id).model.save(path := Path(folder, "model.glassboost"))
                file = BytesIO(path.read_bytes())
        return send_file(file, as_attachment=True, download_name=name)

    @server.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        status = 404 if isinstance(error, NotFoundError) else 400
        return Response(str(error), status, mimetype="text/plain")
