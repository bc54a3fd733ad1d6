// Package nb is what a cell calls to talk to its notebook: to show values, ask for input and build small data apps.
//
// Outside a notebook the same calls print text, save pictures as figure-N files and read standard input.
package nb

import (
	"context"
	"crypto/rand"

	"github.com/rowmill/rowmill/kernel/internal/display"
	"github.com/rowmill/rowmill/kernel/internal/host"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

// Show displays each value as if it were a cell's last expression.
func Show(ctx context.Context, values ...any) error {
	for _, value := range values {
		if err := emit(ctx, output.Event{Kind: output.Display}, value); err != nil {
			return err
		}
	}
	return nil
}

func emit(ctx context.Context, e output.Event, value any) (err error) {
	if e.Data, err = display.Bundle(ctx, value); err == nil {
		host.Current().Emit(e)
	}
	return err
}

// Slot is a place in a notebook's output whose content can be replaced, even from a later cell.
type Slot struct {
	id string
}

// ShowSlot displays a value in a new Slot.
func ShowSlot(ctx context.Context, value any) (*Slot, error) {
	s := &Slot{id: rand.Text()}
	return s, emit(ctx, output.Event{Kind: output.Display, DisplayID: s.id}, value)
}

// Update replaces what the slot shows.
func (s *Slot) Update(ctx context.Context, value any) error {
	return emit(ctx, output.Event{Kind: output.Update, DisplayID: s.id}, value)
}

// Clear removes the cell's output so far.
func Clear(context.Context) {
	host.Current().Emit(output.Event{Kind: output.Clear})
}

// ClearOnNext removes the cell's output when the next output arrives, so that an animation does not flicker.
func ClearOnNext(context.Context) {
	host.Current().Emit(output.Event{Kind: output.Clear, Wait: true})
}

// Input asks the user for a line of text.
func Input(ctx context.Context, prompt string) (string, error) {
	return host.Current().Input(ctx, prompt, false)
}

// Password asks for a line of text that is neither shown nor saved in the notebook.
func Password(ctx context.Context, prompt string) (string, error) {
	return host.Current().Input(ctx, prompt, true)
}
