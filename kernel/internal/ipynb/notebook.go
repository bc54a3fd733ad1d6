// Package ipynb reads and writes notebooks in Jupyter's nbformat 4.
package ipynb

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// The types of cell that rowmill tells apart; any other is kept as it is.
const (
	Code     = "code"
	Markdown = "markdown"
)

// Tags of cells, with the meanings that papermill and nbclient give them.
const (
	ParametersTag = "parameters"
	InjectedTag   = "injected-parameters"
	MayFailTag    = "raises-exception"
	SkipTag       = "skip-execution"
)

// minorVersion is the first in which cells have ids.
const minorVersion = 5

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Notebook is a notebook file's content.
type Notebook struct {
	Cells    []*Cell        `json:"cells"`
	Metadata map[string]any `json:"metadata"`
	Major    int            `json:"nbformat"`
	Minor    int            `json:"nbformat_minor"`
}

// Cell is one cell. Count is zero if it has not run.
type Cell struct {
	Type        string                    `json:"cell_type"`
	ID          string                    `json:"id"`
	Source      Text                      `json:"source"`
	Metadata    map[string]any            `json:"metadata"`
	Attachments map[string]map[string]any `json:"attachments"`
	Count       int                       `json:"execution_count"`
	// Outputs are not read from files: every use of a notebook runs it afresh.
	Outputs Outputs `json:"-"`
}

// Text is a string that a notebook may store as a list of lines.
type Text string

// UnmarshalJSON accepts a string or a list of strings.
func (t *Text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*t = Text(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

func splitLines(text string) []string {
	return slices.AppendSeq([]string{}, strings.Lines(text))
}

// HasTag reports whether the cell's metadata lists the tag.
func (c *Cell) HasTag(tag string) bool {
	tags, _ := c.Metadata["tags"].([]any)
	return slices.ContainsFunc(tags, func(t any) bool { return t == tag })
}

// Read reads a notebook. Only "cells", and each cell's "cell_type" and "source", must be present.
func Read(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	n, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a notebook that rowmill can read: %w", path, err)
	}
	return n, nil
}

func parse(data []byte) (*Notebook, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	n := &Notebook{Major: 4}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // other tools' metadata keeps its digits
	if err := decoder.Decode(n); err != nil {
		return nil, err
	}
	if n.Major != 4 {
		return nil, fmt.Errorf("it has nbformat %d, not 4; jupyter nbconvert --to notebook converts it", n.Major)
	}
	if n.Cells == nil {
		return nil, errors.New(`it has no "cells"`)
	}
	if i := slices.IndexFunc(n.Cells, func(c *Cell) bool { return c == nil || c.Type == "" }); i >= 0 {
		return nil, fmt.Errorf(`cell %d has no "cell_type"`, i+1)
	}
	return n, nil
}

// Language returns the language that the notebook says it is in, or "".
func (n *Notebook) Language() string {
	spec, _ := n.Metadata["kernelspec"].(map[string]any)
	language, _ := spec["language"].(string)
	return language
}

// Marshal returns the notebook laid out as Jupyter saves it, so that saving it there again changes little.
func (n *Notebook) Marshal() ([]byte, error) {
	cells, taken := []any{}, map[string]bool{}
	for _, c := range n.Cells {
		// An id made from the source is the same in every run.
		for !validID.MatchString(c.ID) || taken[c.ID] {
			c.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, len(cells), c.ID, c.Source)))[:8]
		}
		taken[c.ID] = true
		cells = append(cells, c.stored())
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(map[string]any{
		"cells": cells, "metadata": orEmpty(n.Metadata), "nbformat": 4, "nbformat_minor": max(n.Minor, minorVersion),
	})
	return out.Bytes(), err
}

func (c *Cell) stored() map[string]any {
	cell := map[string]any{"cell_type": c.Type, "id": c.ID, "metadata": orEmpty(c.Metadata), "source": splitLines(string(c.Source))}
	switch {
	case c.Type == Code:
		cell["outputs"], cell["execution_count"] = c.Outputs.stored(), nil
		if c.Count > 0 {
			cell["execution_count"] = c.Count
		}
	case c.Attachments != nil:
		cell["attachments"] = c.Attachments
	}
	return cell
}

func orEmpty(m map[string]any) map[string]any {
	if m == nil {
		return map[string]any{}
	}
	return m
}
