package rules

import (
	"fmt"
	"strconv"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func jobRule() *rule {
	return &rule{
		name: TimescaleJobFailing, subjectLabel: "job_id",
		judge: func(in *input, report func(condition)) {
			if in.Sample.Timescale == nil {
				return
			}
			for _, job := range in.Sample.Timescale.Jobs {
				report(judgeJob(in, job))
			}
		},
		absent: func(in *input, at about) condition {
			return condition{
				unknown: in.failed("", model.SourceTimescale, model.SourceServer), gone: true,
				summary: says(fmt.Sprintf("TimescaleDB job %s no longer exists.", at.subject)),
			}
		},
	}
}

// judgeJob keys a job by its id alone, since its table's name depends on what else could be read.
func judgeJob(in *input, job model.Job) condition {
	c := condition{about: about{subject: strconv.Itoa(job.ID)}}
	if job.LastSuccess != nil {
		c.lastSuccess = *job.LastSuccess
	}
	state := "is " + string(job.State)
	switch record := in.firing(c.about); job.State {
	case model.JobFailing, model.JobStuck:
		c.lasting = true
	case model.JobPaused:
		c.gone, state = true, "was paused, so its work is still not being done"
	default:
		// While a retry runs, the server no longer says that the last run failed.
		c.unknown = record != nil && job.Failures > 0 && c.lastSuccess.Equal(record.LastSuccess)
		state = "works again"
	}
	c.summary = func() string {
		what := job.Procedure
		if job.Table != "" {
			what += " on " + job.Table
		}
		return fmt.Sprintf("TimescaleDB job %d (%s) %s.", job.ID, what, state)
	}
	c.explain = func() (string, string) { return jobDetail(in, job), jobAdvice(job) }
	return c
}

func jobDetail(in *input, job model.Job) string {
	last := "It has never succeeded"
	if job.LastSuccess != nil {
		last = "It last succeeded " + human.Seconds(in.SampledAt.Sub(*job.LastSuccess).Seconds()) + " ago"
	}
	return fmt.Sprintf("%s, and is due every %s. Failed runs in all: %s.", last, human.Seconds(job.ScheduleSeconds), human.Count(job.Failures))
}

func jobAdvice(job model.Job) string {
	if job.State == model.JobStuck {
		return "Look in pg_stat_activity for a run that waits on a lock, and in the server's log for a lack of background workers."
	}
	return fmt.Sprintf("Read its error with: SELECT start_time, err_message FROM timescaledb_information.job_errors "+
		"WHERE job_id = %d ORDER BY start_time DESC LIMIT 5;", job.ID)
}
