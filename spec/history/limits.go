package history

import (
	"fmt"
	"io"
)

// MaxLineBytes is the longest line that can be read.
const MaxLineBytes = 64 << 20

const (
	// maxEmptyRows bounds the first dimension of an input that has no items.
	// Each row becomes an element, yet takes no room in the file.
	maxEmptyRows = 1 << 12

	// A gzip stream may unpack to gzipSlack bytes plus gzipRatio times its own
	// size. Real histories shrink about 15-fold; gzip can reach 1,000.
	gzipSlack = 16 << 20
	gzipRatio = 200
)

var errLongLine = fmt.Errorf("the line is past the line size limit of %d MiB", MaxLineBytes>>20)

// counter counts the bytes read through it.
type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// expansionGuard reads unpacked bytes for as long as they stay in proportion to
// the packed ones.
type expansionGuard struct{ packed, unpacked *counter }

func (g expansionGuard) Read(p []byte) (int, error) {
	if g.unpacked.n > gzipSlack+gzipRatio*g.packed.n {
		return 0, fmt.Errorf("past the gzip expansion limit of %d MiB plus %d times the packed size: unpack the file first", gzipSlack>>20, gzipRatio)
	}
	n, err := g.unpacked.Read(p)
	if err != nil && err != io.EOF {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	return fmt.Errorf("the gzip data is cut off or damaged: %w", err)
}
