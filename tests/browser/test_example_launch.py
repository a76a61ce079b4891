"""What `serve --example` shows until its model is ready."""

from explain_core.workspace.tasks.training import start_example_training


def test_the_example_page_leads_on_to_the_overview(visit, empty_workspace):
    job = start_example_training(empty_workspace, "loans")
    visitor = visit(empty_workspace, f"/example?job={job.id}")
    visitor.until(lambda: visitor.all("#page-overview .js-plotly-plot"))
    assert visitor.query["model"] == empty_workspace.models.example("loans").id
