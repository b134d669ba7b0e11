"""The usual names of a study's own columns, likeliest first."""

PLANT_COLUMNS = "plant", "plant_id"
DAY_COLUMNS = (
    *("day", "days", "dpi", "dai", "days_after_inoculation", "days_post_inoculation"),
    *("imaging_day", "date", "imaging_date", "capture_date", "session"),
)
TREATMENT_COLUMNS = "treatment", "genotype", "cultivar", "variety", "accession", "isolate"
# Plants are often numbered anew in each of these.
SITE_COLUMNS = "experiment", "trial", "site", "block", "plot"
