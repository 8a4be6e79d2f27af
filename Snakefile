# Every exam's years: raw responses in; item banks, scores and reports out.

from snakemake.utils import min_version

from rasch_engine.workflow.dag import Dag

min_version("9.27")

# Reads config.yaml and finds the years. `rasch run` passes --exam and --year as `select`.
dag = Dag(config.get("select", {}), is_main_process=workflow.is_main_process)


rule all:
    input:
        dag.reports,
        "reports/index.html",


include: "workflow/rules/years.smk"
include: "workflow/rules/reports.smk"


onerror:
    dag.overview()


onstart:
    dag.start()
    # The rate limiter's timer keeps Snakemake alive for one timespan after the last job, and no
    # option sets that under a second. A lower limit, from a cluster's profile, stays as it is.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 1000:
        limit.timespan = 0.1
