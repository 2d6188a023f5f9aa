package model

// DeadTuples is the sum over the watched tables that could be read. It is nil
// on a standby, whose counters read zero.
func (s Sample) DeadTuples() *int64 {
	if s.Tables == nil || len(s.Tables.Tables) == 0 || s.Server == nil || s.Server.Standby {
		return nil
	}
	var sum int64
	for _, table := range s.Tables.Tables {
		sum += table.DeadTuples
	}
	return &sum
}

// MeanBusy is the mean number of live writers at work, or nil without a look.
func (w *Writers) MeanBusy() *float64 {
	if len(w.Looks) == 0 {
		return nil
	}
	var busy float64
	for _, look := range w.Looks {
		busy += float64(look.Busy)
	}
	return new(busy / float64(len(w.Looks)))
}

// SiteStates lists every state, the most worrying first.
func SiteStates() []SiteState {
	return []SiteState{SiteSilent, SiteNeverSeen, SiteUnknown, SiteClockSkew, SiteReplaying, SiteLive}
}
