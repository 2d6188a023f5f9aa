package agent

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/headroom"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

// memory is what a watch has learned about its target.
type memory struct {
	Headroom headroom.Memory
	Sites    []tableMemory
}

// tableMemory is a table as it was last watched, with its sites.
type tableMemory struct {
	Table model.Table  `json:"table"`
	Sites sites.Memory `json:"memory"`
}

// The parts are stored apart because the sites can be large, and are saved less often.
const (
	headroomKey = "headroom"
	sitesKey    = "sites"
)

func loadMemory(state *store.Store, target string) (memory, error) {
	var m memory
	err := errors.Join(load(state, target, headroomKey, &m.Headroom), load(state, target, sitesKey, &m.Sites))
	return m, err
}

func load[T any](state *store.Store, target, key string, into *T) error {
	stored, err := state.LoadMemory(target, key)
	if err != nil || len(stored) == 0 {
		return err
	}
	var value T
	if err := json.Unmarshal(stored, &value); err != nil {
		return fmt.Errorf("read what was learned of %s: %w", key, err)
	}
	*into = value
	return nil
}

func save[T any](state *store.Store, target, key string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return state.SaveMemory(target, key, encoded)
}
