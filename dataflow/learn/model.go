// Package learn fits models to frames: k-means clusters and autoregressive forecasts.
// A model is plain data, which saves to JSON and loads again.
package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/rowmill/rowmill/dataflow/stage"
)

const formatVersion = 1

// envelope is a model's file.
type envelope struct {
	Kind    string          `json:"kind"`
	Version int             `json:"version"`
	Model   json.RawMessage `json:"model"`
}

// model is what can be saved. Check tells whether a loaded one is consistent.
type model interface{ check() error }

func save(ctx context.Context, path, kind string, m model) error {
	body, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return stage.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		if err := encoder.Encode(envelope{kind, formatVersion, body}); err != nil {
			return err
		}
		return ctx.Err()
	})
}

func load(ctx context.Context, path, kind string, m model) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file envelope
	switch err = json.Unmarshal(text, &file); {
	case err != nil:
	case file.Kind != kind:
		err = fmt.Errorf("it holds %q, not %q", file.Kind, kind)
	case file.Version != formatVersion:
		err = fmt.Errorf("it has format version %d, and this rowmill reads version %d", file.Version, formatVersion)
	default:
		if err = json.Unmarshal(file.Model, m); err == nil {
			err = m.check()
		}
	}
	if err != nil {
		return fmt.Errorf("loading the model %s: %w", path, err)
	}
	return ctx.Err()
}
