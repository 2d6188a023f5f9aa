package model

import (
	"slices"
	"strconv"
)

// ForgetRequest asks a running agent to stop expecting one site or one replica.
type ForgetRequest struct {
	// Target may be left out when only one target has that site or replica.
	Target  string  `json:"target,omitempty"`
	Site    *string `json:"site,omitempty"`
	Replica *string `json:"replica,omitempty"`
}

// Forgotten says which target forgot it.
type Forgotten struct {
	Target string `json:"target"`
}

// Matches reports whether the snapshot has the site, or misses the replica.
func (r ForgetRequest) Matches(s *Snapshot) bool {
	if r.Target != "" && r.Target != s.Name {
		return false
	}
	if r.Site != nil {
		return slices.ContainsFunc(s.Sites, func(site Site) bool { return site.ID == *r.Site })
	}
	return r.Replica != nil && slices.Contains(s.MissingReplicas, *r.Replica)
}

func (r ForgetRequest) String() string {
	what := "site or replica"
	if r.Site != nil {
		what = "site " + strconv.Quote(*r.Site)
	} else if r.Replica != nil {
		what = "missing replica " + strconv.Quote(*r.Replica)
	}
	if r.Target != "" {
		what += " in target " + strconv.Quote(r.Target)
	}
	return what
}
