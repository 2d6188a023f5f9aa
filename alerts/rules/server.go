package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func unreachableRule() *rule {
	return &rule{
		name: DatabaseUnreachable, duringOutage: true,
		judge: func(in *input, report func(condition)) {
			if in.Up {
				report(condition{summary: says("The database answers again.")})
				return
			}
			var problem model.Problem
			if i := slices.IndexFunc(in.Problems, func(p model.Problem) bool { return p.Source == model.SourceConnection }); i >= 0 {
				problem = in.Problems[i]
			}
			report(condition{
				lasting: true,
				summary: says("The database cannot be reached: " + cmp.Or(problem.Cause, "it does not answer")),
				explain: func() (string, string) {
					return "Ingest may have stopped. This target's other alerts are held as they are until it answers.",
						cmp.Or(problem.Fix, "Check that the server is running, and that this machine can reach it.")
				},
			})
		},
	}
}

func replicaRule() *rule {
	return &rule{
		name: ReplicaMissing, subjectLabel: "replica",
		judge: func(in *input, report func(condition)) {
			for _, name := range in.MissingReplicas {
				report(condition{
					about: about{subject: name}, lasting: true, unknown: in.failed("", model.SourceReplication),
					summary: says(fmt.Sprintf("Replica %s has stopped streaming.", name)),
					explain: func() (string, string) {
						return "A failover to it would lose rows, and its slot, if it has one, keeps WAL on the disk.",
							"Check that it is running, and read its log. If it is retired, drop its slot and run: " +
								"ingestguard forget --replica " + human.ShellWord(name)
					},
				})
			}
		},
		absent: func(in *input, at about) condition {
			if in.Sample.Replication == nil || in.failed("", model.SourceReplication) {
				return condition{unknown: true}
			}
			if slices.ContainsFunc(in.Sample.Replication.Replicas, func(r model.Replica) bool {
				return r.Name == at.subject || r.Slot == at.subject
			}) {
				return condition{summary: says(fmt.Sprintf("Replica %s is streaming again.", at.subject))}
			}
			return condition{gone: true, summary: says(fmt.Sprintf(
				"Replica %s is no longer expected: it was replaced or forgotten, or the server was promoted.", at.subject))}
		},
	}
}

func slotRule() *rule {
	unread := func(in *input) bool { return in.Sample.Slots == nil || in.failed("", model.SourceSlots) }
	return &rule{
		name: SlotLost, subjectLabel: "slot",
		judge: func(in *input, report func(condition)) {
			if unread(in) {
				return
			}
			for _, slot := range in.Sample.Slots.Slots {
				report(judgeSlot(slot))
			}
		},
		absent: func(in *input, at about) condition {
			return condition{unknown: unread(in), gone: true, summary: says(fmt.Sprintf(
				"The lost slot %s is gone. Whatever read from it still has to be set up afresh, if that is not done.", at.subject))}
		},
	}
}

func judgeSlot(slot model.Slot) condition {
	if !slot.Lost {
		return condition{about: about{subject: slot.Name}, summary: says(fmt.Sprintf("Slot %s is usable again.", slot.Name))}
	}
	return condition{
		about: about{subject: slot.Name}, lasting: true,
		summary: says(fmt.Sprintf("Replication slot %s is lost.", slot.Name)),
		explain: func() (string, string) {
			return "The server no longer keeps what the slot needs, so its standby or subscriber cannot catch up through it.",
				"Restore the standby from the WAL archive or a new base backup, or copy the subscriber's tables again. " +
					"Drop the slot with: SELECT pg_drop_replication_slot(" + human.SQLString(slot.Name) + ");"
		},
	}
}
