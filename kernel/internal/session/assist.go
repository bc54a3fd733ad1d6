package session

// Completion lists what could replace the bytes from Start to End of the source.
type Completion struct {
	Start, End int
	Matches    []Match
}

// Match is one completion. Kind is function, variable, field, constant, type, module or keyword.
type Match struct {
	Text, Kind, Signature string
}

// Help describes a name.
type Help struct {
	Signature, Doc string
}

// Completeness is Jupyter's answer to whether a console should run its input.
type Completeness string

// The values of Completeness.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// Complete lists the names that fit at the byte offset pos of src.
func (s *Session) Complete(src string, pos int) Completion { return Completion{Start: pos, End: pos} }

// Inspect describes the name at the byte offset pos of src, or else the function whose call surrounds it.
func (s *Session) Inspect(src string, pos int) (Help, bool) { return Help{}, false }

// IsComplete says whether src could run as it is and, if it needs more lines, how to indent the next.
func (s *Session) IsComplete(src string) (status Completeness, indent string) { return Complete, "" }
