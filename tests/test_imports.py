"""No module depends on itself, however late or indirect the import."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle_in_the_whole_project():
    # The import contracts check the core's folders too. This also covers the front end's modules.
    graph = grimp.build_graph("components", "explain_core", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "components.application" in imports["components.server.launch"]  # a late import
    TopologicalSorter(imports).prepare()  # raises CycleError, naming the circle
