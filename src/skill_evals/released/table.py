"""Where the names of version 1.0.0 are today. Every path starts below `skill_evals`."""

# A released module, and the modules that hold its names now. The first that has a name wins, so adapters come first.
# A module that still exists needs a row only for the names that left it.
MOVED: dict[str, tuple[str, ...]] = {
    "agents.providers": ("settings.providers",),
    "core.files": ("files.writing",),
    "core.settings": ("settings.values",),
    "core.tree": ("files.tree",),
    "github.base": ("changes.base",),
    "github.event": ("core.event",),
    "grading.hopeless": ("grading.static_checks",),
    "pipeline.baseline": ("store.baseline",),
    "pipeline.caller": ("trials.caller",),
    "pipeline.cases": ("changes.cases",),
    "pipeline.changes": ("changes.change",),
    "pipeline.compare": ("authoring.compare",),
    "pipeline.drafting": ("authoring.drafting",),
    "pipeline.lineage": ("changes.lineage",),
    "pipeline.lint": ("authoring.lint",),
    "pipeline.loosening": ("changes.loosening",),
    "pipeline.workers": ("trials.workers",),
    "pipeline.workflow_change": ("changes.workflow_change",),
    "store.report": ("store.report_reader",),
    "suites.documents": ("files.documents",),
    "suites.encoding": ("files.encoding",),
    "suites.git": ("files.git",),
    "suites.json_reader": ("files.json_reader",),
    "suites.nodes": ("files.nodes",),
    "suites.settings": (
        "released.adapters.settings",
        "settings.table",
        "settings.reading",
        "settings.value_types",
        "settings.setting",
    ),
    "suites.trees": ("files.trees",),
    "suites.workflows": ("changes.workflows",),
    "suites.yaml_reader": ("files.yaml_reader",),
}

# A released module, and those of its names that are spelled differently now. These rows win over `MOVED`.
RENAMED: dict[str, dict[str, str]] = {
    "pipeline.workflow_change": {"Occasion": "changes.workflow_change.RunContext"},
    "store.report": {"StoredTrial": "core.transcript.Trial"},
    "suites.workflows": {"Typed": "changes.workflows.WorkflowValue"},
}
