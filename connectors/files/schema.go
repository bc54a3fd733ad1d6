package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/stage"
	"github.com/rowmill/rowmill/dataflow/types"
)

const schemaVersion = 1

type schemaFile struct {
	Version int          `json:"version"`
	Columns types.Schema `json:"columns"`
}

// SaveSchema writes a schema as JSON.
func SaveSchema(ctx context.Context, path string, schema types.Schema) error {
	if len(schema) == 0 {
		return errors.New("the schema has no columns; does its frame have an error?")
	}
	return stage.Write(input.ExpandHome(path), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return errors.Join(encoder.Encode(schemaFile{schemaVersion, schema}), ctx.Err())
	})
}

// LoadSchema reads what SaveSchema wrote, for the option Schema.
func LoadSchema(ctx context.Context, path string) (types.Schema, error) {
	found, err := input.List(ctx, path, false)
	if err != nil {
		return nil, err
	}
	h, err := found[0].OpenText(ctx, input.Whole, "")
	if err != nil {
		return nil, err
	}
	defer h.Close()
	var saved schemaFile
	switch err := json.NewDecoder(io.LimitReader(h, spec.MaxRecordBytes)).Decode(&saved); {
	case saved.Version > schemaVersion:
		return nil, fmt.Errorf("%s is a schema of version %d, and this release reads up to %d", path, saved.Version, schemaVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is not a saved schema: %w", path, err)
	case len(saved.Columns) == 0:
		return nil, fmt.Errorf("%s is not a saved schema: it lists no columns", path)
	}
	return saved.Columns, nil
}

var (
	columnName = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([\pL\pN_]+))`)
	columnTail = regexp.MustCompile(`^(\d*)\s*(?:'((?:[^']|'')*)')?\s*(,|$)`)
)

// setColumns reads a list of columns, each with a name, a type, perhaps a width and perhaps a pattern.
func setColumns(o *settings, list string) error {
	o.Schema, o.Widths = nil, nil
	taken, total := types.Names{}, 0
	for more := true; more; {
		head := columnName.FindStringSubmatch(list)
		if head == nil {
			return fmt.Errorf("expected a column's name at %.30q", list)
		}
		name := strings.ReplaceAll(head[1], `""`, `"`) + head[2]
		t, rest, err := types.ParsePrefix(list[len(head[0]):])
		tail := columnTail.FindStringSubmatch(rest)
		switch {
		case err != nil:
			return fmt.Errorf("column %q: %w", name, err)
		case tail == nil:
			return fmt.Errorf("column %q: unexpected %.30q", name, rest)
		case taken.Claim(name) != name:
			return fmt.Errorf("the column %q is listed twice", name)
		}
		o.Schema = append(o.Schema, types.Field{Name: name, Type: t})
		if tail[1] != "" {
			width, err := strconv.Atoi(tail[1])
			if total += width; err != nil || width < 1 || width > spec.MaxRecordBytes || total > spec.MaxRecordBytes {
				return fmt.Errorf("column %q: a width is at least 1, and a record at most %d bytes", name, spec.MaxRecordBytes)
			}
			o.Widths = append(o.Widths, width)
		}
		if o.Widths != nil && len(o.Widths) != len(o.Schema) {
			return fmt.Errorf("column %q: either every column has a width, or none", name)
		}
		if tail[2] != "" {
			if err := addPatterns(o, []string{name, strings.ReplaceAll(tail[2], "''", "'")}); err != nil {
				return fmt.Errorf("column %q: %w", name, err)
			}
		}
		list, more = rest[len(tail[0]):], tail[3] != ""
	}
	return nil
}
