package parquet

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	magic = "PAR1"
	// A row group ends after this many rows, or sooner if they take this much memory.
	groupRows  = 128 << 10
	groupBytes = 64 << 20
)

var codecs = map[string]compress.Compression{
	"snappy": compress.Codecs.Snappy, "zstd": compress.Codecs.Zstd, "gzip": compress.Codecs.Gzip,
	"brotli": compress.Codecs.Brotli, "lz4": compress.Codecs.Lz4Raw, spec.None: compress.Codecs.Uncompressed,
}

// sink gathers rows into groups, which are encoded side by side and written in order.
type sink struct {
	target      output.Target
	columns     *schema.Schema
	footer      *metadata.FileMetaDataBuilder
	compression compress.Compression
	groupRows   int

	jobs     output.Ordered[*encoder]
	encoders sync.Pool
	written  int64
	groups   int

	pending                   []*vec.Batch
	pendingRows, pendingBytes int
}

// NewSink returns a sink that writes root's rows, with their exact types and the order that they are known to have.
func NewSink(target output.Target, root plan.Node, options *spec.Options, workers int) (driver.Sink, error) {
	compression, known := codecs[cmp.Or(options.Compression, "snappy")]
	if !known {
		return nil, fmt.Errorf("unknown compression %q for Parquet; use snappy, zstd, gzip, brotli, lz4 or none", options.Compression)
	}
	own := notes{Version: 1, Columns: plan.Schema(root)}
	if len(own.Columns) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	for _, key := range plan.FieldOrdering(root) {
		own.SortedBy = append(own.SortedBy, sortKey(key))
	}
	nodes, err := nodesOf(own.Columns)
	if err != nil {
		return nil, err
	}
	top, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	s := &sink{target: target, columns: schema.NewSchema(top), compression: compression, groupRows: cmp.Or(options.GroupRows, groupRows)}
	s.jobs = output.Ordered[*encoder]{Most: workers + 1, Take: s.writeGroup}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compression), parquet.WithCreatedBy(creator))
	s.footer = metadata.NewFileMetadataBuilder(s.columns, properties, metadata.NewKeyValueMetadata())
	return s, errors.Join(s.footer.AppendKeyValueMetadata(notesKey, string(text)), s.write([]byte(magic)))
}

func (s *sink) NewWriter() driver.Writer { return driver.Each(s.add).NewWriter() }

func (s *sink) write(data []byte) error {
	n, err := s.target.Write(data)
	s.written += int64(n)
	return err
}

func (s *sink) add(batch *vec.Batch) error {
	rowBytes := batch.Size() / batch.Len
	for from := 0; from < batch.Len; {
		n := min(batch.Len-from, s.groupRows-s.pendingRows, vec.BatchRows)
		part := batch
		if n < batch.Len {
			part = batch.Slice(nil, from, from+n)
		}
		s.pending, from = append(s.pending, part), from+n
		// Strings may point into far more memory than their own, which is not held for their sake.
		const mostRowBytes = 4 << 10
		s.pendingRows, s.pendingBytes = s.pendingRows+n, s.pendingBytes+n*min(rowBytes, mostRowBytes*len(batch.Columns))
		if s.pendingRows == s.groupRows || s.pendingBytes >= groupBytes {
			if err := s.startGroup(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sink) startGroup() error {
	batches := s.pending
	if s.pending, s.pendingRows, s.pendingBytes = nil, 0, 0; len(batches) == 0 {
		return nil
	}
	return s.jobs.Start(func() (*encoder, error) {
		e, ok := s.encoders.Get().(*encoder)
		if !ok {
			e = &encoder{compression: s.compression}
		}
		return e, e.encodeGroup(batches, s.columns)
	})
}

func (s *sink) writeGroup(e *encoder) error {
	defer s.encoders.Put(e)
	group := s.footer.AppendRowGroup()
	group.SetNumRows(e.rows)
	for _, c := range e.chunks {
		info := metadata.ChunkMetaInfo{
			NumValues: c.values, IndexPageOffset: -1, DataPageOffset: s.written + int64(c.dataStart),
			CompressedSize: int64(c.end - c.start), UncompressedSize: c.size,
		}
		encodings := metadata.EncodingStats{DataEncodingStats: map[parquet.Encoding]int32{parquet.Encoding(c.encoding): int32(c.pages)}}
		if c.encoding == rleDictionary {
			info.DictPageOffset, encodings.DictEncodingStats = s.written+int64(c.start), map[parquet.Encoding]int32{plain: 1}
		}
		column := group.NextColumnChunk()
		column.SetStats(c.statistics)
		if err := column.Finish(info, c.encoding == rleDictionary, false, encodings); err != nil {
			return err
		}
	}
	s.groups++
	return errors.Join(group.Finish(int64(len(e.out)), int16(s.groups-1)), s.write(e.out))
}

func (s *sink) Commit(ctx context.Context) error {
	if err := s.startGroup(); err != nil {
		return err
	}
	if err := s.jobs.Finish(); err != nil {
		return err
	}
	meta, err := s.footer.Finish()
	if err != nil {
		return err
	}
	footer, err := meta.Serialize(ctx)
	if err != nil {
		return err
	}
	if err := s.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)); err != nil {
		return err
	}
	return s.target.Commit()
}

func (s *sink) Abort() {
	s.jobs.Abandon()
	s.target.Abort()
}
