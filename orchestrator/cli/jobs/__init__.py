"""Running a job: choosing its project and targets, supervising it and recording it."""
