// Package doctor checks that the agent can do its job, and says how to mend what
// stands in its way. It changes nothing in a database.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/human"
)

const targetsAtOnce = 8

// Run checks the configuration that flags give, and each database in it.
func Run(ctx context.Context, flags config.Flags) Report {
	loaded, err := config.Load(flags)
	if err != nil {
		var findings []Finding
		for line := range strings.SplitSeq(err.Error(), "\n") {
			findings = append(findings, Finding{Level: Broken, Check: "config", Cause: line})
		}
		return newReport(findings)
	}
	perTarget := make([][]Finding, len(loaded.Targets))
	var group errgroup.Group
	group.SetLimit(targetsAtOnce)
	for i, target := range loaded.Targets {
		group.Go(func() error {
			perTarget[i] = examine(ctx, target, loaded.Interval)
			return nil
		})
	}
	_ = group.Wait()
	own := []Finding{checkReceivers(loaded.Receivers), checkStateDir(loaded.StateDir)}
	return newReport(append(slices.Concat(perTarget...), own...))
}

func checkReceivers(receivers []config.Receiver) Finding {
	if len(receivers) == 0 {
		return Finding{
			Level: Warning, Check: "receivers", Cause: "no receiver is configured, so no alert is sent to anyone",
			Fix: `Pass --slack-webhook-file or --webhook-url, or add: receivers: [{name: ops, slack: {webhook_url: "${SLACK_WEBHOOK_URL}"}}]`,
		}
	}
	return Finding{Level: OK, Check: "receivers", Cause: human.Plural(len(receivers), "receiver") + " configured; nothing was sent"}
}

func checkStateDir(dir string) Finding {
	name := human.Name(dir)
	if err := tryWriting(dir); err != nil {
		return Finding{
			Level: Broken, Check: "state_dir", Cause: fmt.Sprintf("%s cannot be written: %s", name, human.Name(err.Error())),
			Fix: fmt.Sprintf(`Choose another with state_dir or --state-dir, or run: sudo install -d -m 700 -o "$(id -un)" %s`, human.ShellWord(name)),
		}
	}
	return Finding{Level: OK, Check: "state_dir", Cause: name + " can be written"}
}

// tryWriting tries the folder or, as the agent would create it, the nearest one
// above that exists. It leaves nothing behind that a run as root would own.
func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWriting(parent)
	}
	if err != nil {
		return errors.Unwrap(err)
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("doctor")
	return errors.Join(err, file.Close())
}
