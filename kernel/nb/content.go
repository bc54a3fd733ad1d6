package nb

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Content is a value in a form that notebooks can show. Make it a cell's last expression, or pass it to Show.
type Content struct {
	bundle map[string]any
	err    error
}

// MIMEBundle returns the content by MIME type. Any value with this method is shown by calling it.
func (c Content) MIMEBundle(context.Context) (map[string]any, error) { return c.bundle, c.err }

// MIME is data of any MIME type, with the text to show where that type cannot be.
func MIME(mimeType string, data any, text string) Content {
	if _, err := json.Marshal(data); err != nil {
		return Content{err: fmt.Errorf("nb.MIME: %w", err)}
	}
	return Content{bundle: map[string]any{"text/plain": text, mimeType: data}}
}

// HTML is markup, shown as it is. Pass text from data through html.EscapeString first.
func HTML(markup string) Content { return MIME("text/html", markup, markup) }

// Markdown is Markdown text.
func Markdown(text string) Content { return MIME("text/markdown", text, text) }

// SVG is a drawing in SVG.
func SVG(markup string) Content { return MIME("image/svg+xml", markup, "<SVG image>") }

// JSON is a value as encoding/json writes it, shown as a tree that folds. Pass JSON text as a json.RawMessage.
func JSON(value any) Content {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return Content{err: fmt.Errorf("nb.JSON: %w", err)}
	}
	return MIME("application/json", json.RawMessage(text), string(text))
}

// Image is the content of a PNG, JPEG or GIF file. An image.Image can be shown without it.
func Image(data []byte) Content {
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif":
		name := strings.ToUpper(strings.TrimPrefix(kind, "image/"))
		return MIME(kind, base64.StdEncoding.EncodeToString(data), "<"+name+" image>")
	default:
		return Content{err: fmt.Errorf("nb.Image: the data is %s, not PNG, JPEG or GIF", kind)}
	}
}
