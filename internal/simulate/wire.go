package simulate

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

// Rows are encoded straight into PostgreSQL's binary formats, with no allocation,
// because the simulator often shares its cores with the server that it measures.

const (
	// postgresEpoch is 2000-01-01 in Unix microseconds.
	postgresEpoch = 946_684_800_000_000
	nullLength    = math.MaxUint32
	copyHeader    = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer   = "\xff\xff"
)

func appendLength(b []byte, n uint32) []byte { return binary.BigEndian.AppendUint32(b, n) }

func appendTime(b []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(t.UnixMicro()-postgresEpoch))
}

func appendDevice(b []byte, r generator.Reading) []byte {
	if r.Bad {
		return appendLength(b, nullLength)
	}
	return binary.BigEndian.AppendUint32(appendLength(b, 4), uint32(r.Device))
}

func appendChannel(b []byte, r generator.Reading) []byte {
	return binary.BigEndian.AppendUint16(appendLength(b, 2), uint16(r.Channel))
}

func appendValue(b []byte, r generator.Reading) []byte {
	return binary.BigEndian.AppendUint64(appendLength(b, 8), math.Float64bits(r.Value))
}

func appendCopy(b []byte, site string, at time.Time, rows []generator.Reading) []byte {
	b = append(b, copyHeader...)
	for _, r := range rows {
		b = binary.BigEndian.AppendUint16(b, 5)
		b = append(appendLength(b, uint32(len(site))), site...)
		b = appendTime(appendLength(b, 8), at)
		b = appendValue(appendChannel(appendDevice(b, r), r), r)
	}
	return append(b, copyTrailer...)
}

func appendArray(b []byte, oid uint32, rows []generator.Reading, element func([]byte, generator.Reading) []byte) []byte {
	// Dimensions, a flag that the server works out again, type, length and lower bound.
	for _, field := range [...]uint32{1, 0, oid, uint32(len(rows)), 1} {
		b = binary.BigEndian.AppendUint32(b, field)
	}
	for _, r := range rows {
		b = element(b, r)
	}
	return b
}

// parameters are those of the INSERT statements, in order.
type parameters [5][]byte

func (p *parameters) set(site string, at time.Time, rows []generator.Reading) {
	p[0] = append(p[0][:0], site...)
	p[1] = appendTime(p[1][:0], at)
	p[2] = appendArray(p[2][:0], pgtype.Int4OID, rows, appendDevice)
	p[3] = appendArray(p[3][:0], pgtype.Int2OID, rows, appendChannel)
	p[4] = appendArray(p[4][:0], pgtype.Float8OID, rows, appendValue)
}
