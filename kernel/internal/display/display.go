// Package display turns Go values into what a notebook or a terminal shows.
package display

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"maps"
	"reflect"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/plotting"
)

const (
	mimeText = "text/plain"
	mimeHTML = "text/html"
	mimePNG  = "image/png"
)

// maxPixels is the largest image that is put into a notebook.
const maxPixels = 64 << 20

// Bundler is a value that says for itself how it is shown.
type Bundler interface {
	// MIMEBundle returns the value in each form that it has, by MIME type.
	MIMEBundle(ctx context.Context) (map[string]any, error)
}

// Bundle returns a value in each form that it has, by MIME type. There is always text/plain, and binary forms are in
// base64. Of a lazy frame it computes only a preview.
func Bundle(ctx context.Context, value any) (map[string]any, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return map[string]any{mimeText: "<nil>"}, nil
	}
	switch v := value.(type) {
	case Bundler:
		return ownBundle(ctx, v)
	case *dataflow.Frame:
		return frameBundle(ctx, v)
	case *dataflow.Explanation:
		return explanationBundle(v)
	case *vec.Table:
		return frameBundle(ctx, dataflow.FromTable(v))
	case *plotting.GonumPlot:
		return ownBundle(ctx, plotting.FromPlot(v))
	case image.Image:
		return imageBundle(v)
	}
	return map[string]any{mimeText: valueText(value)}, nil
}

func ownBundle(ctx context.Context, value Bundler) (map[string]any, error) {
	own, err := value.MIMEBundle(ctx)
	if err != nil {
		return nil, err
	}
	bundle := map[string]any{mimeText: fmt.Sprintf("<%T>", value)}
	maps.Copy(bundle, own)
	return bundle, nil
}

func imageBundle(picture image.Image) (map[string]any, error) {
	size := picture.Bounds().Size()
	text := fmt.Sprintf("<image of %d × %d pixels>", size.X, size.Y)
	if picture.Bounds().Empty() {
		return map[string]any{mimeText: text}, nil
	}
	if size.X > maxPixels/size.Y {
		return nil, fmt.Errorf("an image of %d × %d pixels is too large to show; the limit is %d pixels", size.X, size.Y, maxPixels)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return nil, fmt.Errorf("showing an image: %w", err)
	}
	return map[string]any{mimeText: text, mimePNG: base64.StdEncoding.EncodeToString(encoded.Bytes())}, nil
}
