package sites

// Row is one stored reading, or the newest of a group that arrived together.
// Showing a row twice changes nothing.
type Row struct {
	// Site is the id as shown.
	Site   string
	Device Millis
	// Received is 0 where the table does not record it.
	Received Millis
	// Since, if set, is when the row's part was last read: a reading newer than
	// any seen then has arrived in between.
	Since Millis
	// Appended is true when the row's page did not exist at Since.
	Appended bool
	// Alone is true when the site's rows around this one will not be shown, so
	// that the distance to the next row is not a gap.
	Alone bool
}

type site struct {
	id string
	// arrival is when the site was last heard. lag is that row's, negative if it was dated ahead.
	arrival, lag Millis
	lagKnown     bool
	// newest is the greatest device time that was not ahead of its arrival.
	newest Millis
	// lateArrival and lateLag describe the last late row, which live rows may have followed.
	lateArrival, lateLag Millis
	// future is the greatest device time seen ahead of the server with no arrival
	// time, futureAt the pass that found it, and futureRuns how many passes moved it.
	future, futureAt Millis
	futureRuns       int

	cadence     cadence
	listing     int
	silent      bool
	forgottenAt Millis
}

func (s *site) seen() bool { return s.arrival != 0 || s.future != 0 }

// Observe takes in one row, and returns when it arrived, as far as that can be told.
func (t *Tracker) Observe(row Row) (Millis, error) {
	s, err := t.site(row.Site)
	if err != nil {
		return 0, err
	}
	arrival, lagKnown := row.Received, true
	var beat Millis
	// A received time in the future would keep a dead site alive until then.
	if arrival == 0 || arrival > t.now+t.Tolerance() {
		if arrival, lagKnown = t.estimateArrival(s, row); arrival == 0 {
			return 0, nil
		}
		if row.Since != 0 {
			// Once arrivals are being watched, gaps are counted from pass to pass, not by device time.
			row.Alone, beat = row.Alone || !lagKnown, t.now
		}
	}
	lag := arrival - row.Device
	if lag >= -t.Tolerance() {
		s.newest = max(s.newest, row.Device)
	}
	if arrival < t.backAt {
		t.lastBeforeBack = max(t.lastBeforeBack, arrival)
	}
	if arrival > s.forgottenAt {
		s.forgottenAt = 0
	}
	if arrival > s.arrival {
		s.silent = false
	}
	if arrival > s.arrival || arrival == s.arrival && t.tellsMore(lag, s.lag) {
		s.arrival, s.lag, s.lagKnown = arrival, lag, lagKnown
	}
	switch {
	case lag > t.limit(s):
		if arrival > s.lateArrival || arrival == s.lateArrival && (lag < s.lateLag || s.lateLag <= t.limit(s)) {
			s.lateArrival, s.lateLag = arrival, lag
		}
	case !row.Alone:
		s.cadence.add(max(arrival, beat), t.Step())
	}
	return arrival, nil
}

// tellsMore picks, between two rows that arrived together, the one that says
// where the site has got to: its newest reading, unless that is dated ahead.
func (t *Tracker) tellsMore(lag, than Millis) bool {
	if ahead, thanAhead := lag < -t.Tolerance(), than < -t.Tolerance(); ahead != thanAhead {
		return thanAhead
	}
	return lag < than
}

// estimateArrival stands in for a received time. It returns 0 for a row that says nothing new.
func (t *Tracker) estimateArrival(s *site, row Row) (arrival Millis, lagKnown bool) {
	if row.Device > t.now+t.Tolerance() {
		if row.Device <= s.future {
			return 0, false
		}
		if row.Since != 0 && s.futureAt != t.now {
			s.futureRuns++
		}
		s.future, s.futureAt = row.Device, t.now
		if row.Since == 0 {
			return 0, false
		}
		return t.now, true
	}
	if row.Appended {
		s.futureRuns = 0
	} else if row.Device == s.future || row.Device < s.future && s.futureRuns > 1 {
		// The server's clock has caught up with a row that was stored long ago.
		return 0, false
	}
	// Rewriting a table appends old rows too, so those alone do not wake a silent site.
	if row.Since != 0 && (row.Device > s.newest || row.Appended && !s.silent && s.forgottenAt == 0) {
		return max(row.Device, row.Since), true
	}
	if row.Device <= s.newest && row.Device > t.now {
		return 0, false
	}
	return row.Device, false
}

// Recall takes in a walk back through one site's stored rows, newest first, and
// reports whether the site's usual gap needs no older ones.
func (t *Tracker) Recall(rows []Row) (enough bool, err error) {
	var newer Millis
	gaps := 0
	for _, row := range rows {
		arrival, err := t.Observe(row)
		if err != nil {
			return false, err
		}
		if arrival == 0 {
			continue
		}
		// A row from the middle of a batch looks late, but by less than the wait
		// for the next batch. A replayed row is later than that.
		if gap := newer - arrival; gap >= max(arrival-row.Device, t.Step()) {
			t.byID[row.Site].cadence.add(arrival, t.Step())
			gaps++
		}
		newer = arrival
	}
	return gaps >= GapsNeeded, nil
}
