// Package std describes the standard library and gonum/plot to the interpreter, so that cells need no Go toolchain.
// Regenerate it for a new version of gonum/plot and for each major release of Go; patch releases add no names.
package std

//go:generate go run -C .. ./gen -std

import (
	"archive/zip"
	_ "embed"
	"go/constant"
	"io/fs"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

//go:embed api.zip
var data string

// Archive holds, for each import path, PATH.types (export data) and PATH.json (documentation).
var Archive = sync.OnceValue(func() *zip.Reader {
	archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	if err != nil {
		panic(err)
	}
	return archive
})

// Read returns a file of the Archive.
func Read(name string) ([]byte, error) { return fs.ReadFile(Archive(), name) }

// PlatformConstants returns the constants of a package whose values here may differ from those in the Archive.
func PlatformConstants(path string) map[string]constant.Value {
	number, text := constant.MakeInt64, constant.MakeString
	switch path {
	case "os":
		return map[string]constant.Value{
			"O_APPEND": number(int64(os.O_APPEND)), "O_CREATE": number(int64(os.O_CREATE)), "O_EXCL": number(int64(os.O_EXCL)),
			"O_SYNC": number(int64(os.O_SYNC)), "O_TRUNC": number(int64(os.O_TRUNC)), "DevNull": text(os.DevNull),
			"PathSeparator": number(os.PathSeparator), "PathListSeparator": number(os.PathListSeparator),
		}
	case "path/filepath":
		return map[string]constant.Value{"Separator": number(filepath.Separator), "ListSeparator": number(filepath.ListSeparator)}
	case "runtime":
		return map[string]constant.Value{"GOOS": text(runtime.GOOS), "GOARCH": text(runtime.GOARCH)}
	case "math":
		return map[string]constant.Value{
			"MaxInt": number(math.MaxInt), "MinInt": number(math.MinInt), "MaxUint": constant.MakeUint64(math.MaxUint),
		}
	case "math/bits":
		return map[string]constant.Value{"UintSize": number(bits.UintSize)}
	case "strconv":
		return map[string]constant.Value{"IntSize": number(strconv.IntSize)}
	}
	return nil
}
