package collector

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestJobState(t *testing.T) {
	now := time.Unix(1e9, 0)
	ago := func(hours float64) *time.Time { return new(now.Add(-time.Duration(hours * float64(time.Hour)))) }
	for name, c := range map[string]struct {
		job       jobRow
		seenHours float64
		want      model.JobState
	}{
		"on time":                       {jobRow{LastStatus: "Success", LastSuccess: ago(0.5), NextStart: ago(-0.5)}, 99, model.JobOK},
		"running":                       {jobRow{LastStart: ago(0.1), LastSuccess: ago(1.1)}, 99, model.JobOK},
		"running for the first time":    {jobRow{LastStart: ago(0.1)}, 99, model.JobOK},
		"just added":                    {jobRow{}, 0, model.JobOK},
		"first run still to come":       {jobRow{NextStart: ago(-48)}, 99, model.JobOK},
		"postponed":                     {jobRow{LastStatus: "Success", LastSuccess: ago(9), NextStart: ago(-9)}, 99, model.JobOK},
		"recovered":                     {jobRow{LastStatus: "Success", LastSuccess: ago(0.5), Failures: 9}, 99, model.JobOK},
		"failed":                        {jobRow{LastStatus: "Failed", LastSuccess: ago(1), NextStart: ago(-1), Failures: 1}, 0, model.JobFailing},
		"retrying, and never succeeded": {jobRow{LastStart: ago(0), Failures: 2}, 0, model.JobFailing},
		"interrupted by a failover":     {jobRow{LastStart: ago(5), LastSuccess: ago(6)}, 0, model.JobStuck},
		"crashing again and again":      {jobRow{LastStart: ago(0.1), LastSuccess: ago(6), NextStart: ago(-1)}, 0, model.JobStuck},
		"scheduler gone":                {jobRow{LastStatus: "Success", LastSuccess: ago(6), NextStart: ago(5)}, 0, model.JobStuck},
		"never started":                 {jobRow{}, 3, model.JobStuck},
	} {
		c.job.Now, c.job.ScheduleSeconds = now, 3600
		want(t, name+", if paused,", c.job.state(*ago(c.seenHours)), model.JobPaused)
		c.job.Scheduled = true
		want(t, name, c.job.state(*ago(c.seenHours)), c.want)
	}
}

func TestPoliciesAndJobs(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.TimescaleFull)
	s.Exec(t, `ALTER TABLE readings SET (timescaledb.compress);
		SELECT add_retention_policy('readings', interval '90 days');
		SELECT add_compression_policy('readings', interval '7 days');
		CREATE PROCEDURE fails(id int, config jsonb) LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
		CREATE PROCEDURE runs(id int, config jsonb) LANGUAGE sql AS 'SELECT pg_sleep(600)';
		SELECT add_job('fails', '1h', '{"drop_after": "no interval"}');
		SELECT add_job('runs', '1h');
		SELECT add_job('runs', '1h', scheduled => false);
		CREATE TABLE ticks (tick bigint NOT NULL); SELECT create_hypertable('ticks', by_range('tick', 10));
		CREATE FUNCTION tick() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT 0::bigint'; SELECT set_integer_now_func('ticks', 'tick');
		SELECT add_retention_policy('ticks', 100)`)
	pgtest.Eventually(t, "a job to run", func() bool {
		return pgtest.Value[bool](t, s, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')`)
	})
	w := watch(t, dsn, Options{}, "READINGS")
	jobs := w.until("the first runs", func(s model.Sample) bool {
		jobs := s.Timescale.Jobs
		return jobs[0].LastSuccess != nil && jobs[1].LastSuccess != nil && jobs[2].Failures > 0
	}).Timescale.Jobs
	want(t, "the number of jobs", len(jobs), 6)
	for i, state := range []model.JobState{model.JobOK, model.JobOK, model.JobFailing, model.JobOK, model.JobPaused, model.JobOK} {
		want(t, jobs[i].Procedure, jobs[i].State, state)
	}
	want(t, "the table, as configured", jobs[0].Table, "READINGS")
	want(t, "retention in days", *jobs[0].AfterSeconds/86400, 90)
	want(t, "compression in days", *jobs[1].AfterSeconds/86400, 7)
	want(t, "a running job's last success", jobs[3].LastSuccess, nil)
	want(t, "an age limit in integer time", jobs[5].AfterSeconds, nil)

	s.Exec(t, `UPDATE _timescaledb_internal.bgw_job_stat SET last_start = now() - interval '1 day' WHERE job_id = $1`, jobs[3].ID)
	run(t, s.Connect(t), `BEGIN; LOCK readings`)
	want(t, "a job whose run began a day ago", w.clean().Timescale.Jobs[3].State, model.JobStuck)
}
