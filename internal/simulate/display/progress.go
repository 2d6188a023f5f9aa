// Package display shows a simulation to a person.
package display

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// secondsPerLine spaces the lines of a log; a bar moves every second.
const secondsPerLine = 5

// Progress is a bar on a terminal, and plain lines anywhere else.
type Progress struct {
	out     io.Writer
	bar     *progressbar.ProgressBar
	lines   chan string
	stop    chan struct{}
	stopped chan struct{}
}

// Follow shows a fleet's progress until Close. A duration of 0 means that it is not known.
func Follow(out io.Writer, fleet *simulate.Fleet, duration time.Duration) *Progress {
	p := &Progress{out: out, lines: make(chan string), stop: make(chan struct{}), stopped: make(chan struct{})}
	every := secondsPerLine * time.Second
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		total := duration.Milliseconds()
		if total == 0 {
			total = -1
		}
		every = time.Second
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(10),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionShowDescriptionAtLineEnd())
	}
	go p.follow(fleet, every)
	return p
}

func (p *Progress) follow(fleet *simulate.Fleet, every time.Duration) {
	defer close(p.stopped)
	defer p.clear()
	var before simulate.Stats
	for tick := time.Tick(every); ; {
		select {
		case <-p.stop:
			return
		case line := <-p.lines:
			p.clear()
			fmt.Fprintln(p.out, line)
		case <-tick:
			now := fleet.Stats()
			if now.Retries > before.Retries {
				p.clear()
				fmt.Fprintln(p.out, "retrying:", now.Problem)
			}
			text := fmt.Sprintf("offered %s/s, written %s/s, %.1fs behind",
				human.Count(now.OfferedSince(before)), human.Count(now.WrittenSince(before)), now.Behind.Seconds())
			if before = now; p.bar == nil {
				fmt.Fprintf(p.out, "%6s  %s\n", now.Elapsed.Round(time.Second), text)
				continue
			}
			p.bar.Describe(text)
			_ = p.bar.Set64(now.Elapsed.Milliseconds())
		}
	}
}

func (p *Progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// Trial reports one step of a search for capacity.
func (p *Progress) Trial(t simulate.Trial) {
	verdict := "not sustained"
	if t.Sustained {
		verdict = "sustained"
	}
	p.lines <- fmt.Sprintf("%s rows/s: %s (wrote %s/s, ended %.1fs behind)", human.Count(t.Offered), verdict, human.Count(t.Written), t.BehindSeconds)
}

// Close returns once nothing more will be shown.
func (p *Progress) Close() {
	close(p.stop)
	<-p.stopped
}
