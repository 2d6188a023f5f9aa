package alerts

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// maxSilences bounds the matching that each sample has to do.
const maxSilences = 200

// SilenceRequest asks for quiet about the alerts that match.
type SilenceRequest struct {
	Match  model.Matchers `json:"match"`
	Until  time.Time      `json:"until"`
	Reason string         `json:"reason"`
	By     string         `json:"by"`
}

// Silence holds back firing messages and repeats.
type Silence struct {
	ID string `json:"id"`
	SilenceRequest
	At time.Time `json:"at"`
}

// SilenceResult is a new silence, and how many firing alerts it matches.
type SilenceResult struct {
	Silence
	Matches int `json:"matches"`
}

// Silence starts a silence, which is saved when this returns.
func (m *Manager) Silence(request SilenceRequest) (result SilenceResult, err error) {
	now := time.Now()
	if len(request.Match) == 0 {
		return result, fmt.Errorf("%w: a silence needs a matcher; alertname=* matches every alert", ErrBadRequest)
	}
	if !request.Until.After(now) {
		return result, fmt.Errorf("%w: the silence would end at %s, which has passed", ErrBadRequest, request.Until.Format(time.RFC3339))
	}
	if err := checkNotes(request.Reason, request.By); err != nil {
		return result, err
	}
	m.change(func() {
		if len(m.silences) >= maxSilences {
			err = fmt.Errorf("%w: there are already %d silences; end some, and use a pattern such as site=s-0*", ErrBadRequest, maxSilences)
			return
		}
		silence := Silence{ID: strings.ToLower(rand.Text()[:ShortIDLength]), SilenceRequest: request, At: now}
		m.silences = append(m.silences, silence)
		m.edited.Silences.set(silence.ID, &silence)
		result.Silence = silence
		for a := range m.allFiring() {
			if request.Match.Match(a.Label) {
				result.Matches++
			}
		}
	})
	if err == nil {
		m.log.Info("silence started", "id", result.ID, "match", fmt.Sprint(request.Match), "until", request.Until, "by", request.By, "reason", request.Reason)
	}
	return result, err
}

// Unsilence ends a silence early. What it held back is sent at once.
func (m *Manager) Unsilence(id string) (ended Silence, err error) {
	m.change(func() {
		var found []Silence
		if found, err = pick(m.silences, []string{id}, func(s Silence) string { return s.ID }, "silence", "ingestguard alerts list"); err != nil {
			return
		}
		ended = found[0]
		m.endSilences(func(s Silence) bool { return s.ID == ended.ID })
		now, post := time.Now(), post{}
		for _, t := range m.targets {
			m.route(t, post, now)
		}
		m.queuePost(post, now)
	})
	return ended, err
}

func (m *Manager) endSilences(ends func(Silence) bool) {
	m.silences = slices.DeleteFunc(m.silences, func(s Silence) bool {
		if ends(s) {
			m.edited.Silences.set(s.ID, nil)
			m.log.Info("silence ended", "id", s.ID)
		}
		return ends(s)
	})
}

// quiet is the silences and maintenance windows that are in force at one time.
type quiet struct {
	silences []Silence
	windows  []Maintenance
}

func (m *Manager) quietAt(now time.Time) quiet {
	return quiet{
		slices.DeleteFunc(append([]Silence{}, m.silences...), func(s Silence) bool { return !now.Before(s.Until) }),
		slices.DeleteFunc(slices.Clone(m.settings.Maintenance), func(w Maintenance) bool { return !w.Window.Contains(now) }),
	}
}

// matching names the silences and windows that hold an alert back.
func (q quiet) matching(a *AlertState) (silences, windows []string) {
	for i := range q.silences {
		if q.silences[i].Match.Match(a.Label) {
			silences = append(silences, q.silences[i].ID)
		}
	}
	for i := range q.windows {
		if q.windows[i].Match.Match(a.Label) {
			windows = append(windows, q.windows[i].Name)
		}
	}
	return silences, windows
}

func (q quiet) holds(a *AlertState) bool {
	silences, windows := q.matching(a)
	return len(silences)+len(windows) > 0
}
