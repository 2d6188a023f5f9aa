package sites

// Memory is what a tracker carries across a restart. The zero value is a first start.
type Memory struct {
	Sites []Remembered `json:"sites,omitempty"`
	// Down is true when the database was down, and BackAt is when it last came back.
	Down   bool   `json:"down,omitempty"`
	BackAt Millis `json:"back_at,omitempty"`
}

// Remembered is one site. Its usual gap is left out: stored rows give it again.
type Remembered struct {
	ID          string  `json:"id"`
	Arrival     Millis  `json:"at,omitempty"`
	Lag         *Millis `json:"lag,omitempty"`
	Newest      Millis  `json:"newest,omitempty"`
	Future      Millis  `json:"future,omitempty"`
	FutureAt    Millis  `json:"future_at,omitempty"`
	Silent      bool    `json:"silent,omitempty"`
	ForgottenAt Millis  `json:"forgotten_at,omitempty"`
}

// Memory returns a copy that shares nothing with the tracker.
func (t *Tracker) Memory() Memory {
	memory := Memory{Down: t.down, BackAt: t.backAt}
	for _, s := range t.inOrder() {
		if !s.seen() && s.forgottenAt == 0 {
			continue
		}
		kept := Remembered{
			ID: s.id, Arrival: s.arrival, Newest: s.newest, Future: s.future, FutureAt: s.futureAt,
			Silent: s.silent, ForgottenAt: s.forgottenAt,
		}
		if s.lagKnown {
			kept.Lag = new(s.lag)
		}
		memory.Sites = append(memory.Sites, kept)
	}
	return memory
}

func (t *Tracker) restore(memory Memory) {
	t.down, t.backAt = memory.Down, memory.BackAt
	for _, kept := range memory.Sites {
		s, err := t.site(kept.ID)
		if err != nil {
			return // The first pass meets the limit too, and says so.
		}
		s.arrival, s.newest, s.future, s.futureAt = kept.Arrival, kept.Newest, kept.Future, kept.FutureAt
		s.silent, s.forgottenAt = kept.Silent, kept.ForgottenAt
		if kept.Lag != nil {
			s.lag, s.lagKnown = *kept.Lag, true
		}
	}
}
