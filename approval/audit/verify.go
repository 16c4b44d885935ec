package audit

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// Verify recomputes every hash in log, and names the first entry that does not match.
func Verify(log Log) error {
	size, err := log.LogSize()
	if err != nil {
		return err
	}
	for index := range size {
		if err := verifyEntry(log, index); err != nil {
			return fmt.Errorf("entry %d: %w", index, err)
		}
	}
	return nil
}

func verifyEntry(log Log, index int64) error {
	entry, err := Read(log, index)
	if err != nil {
		return err
	}
	leaf, err := log.Leaf(index)
	if err != nil {
		return err
	}
	content, err := log.Content(index)
	erased := errors.Is(err, ErrErased)
	if err != nil && !erased {
		return err
	}
	// Earlier leaves are verified by now, so their stored hashes can be trusted.
	hashes, err := tlog.StoredHashes(index, leaf.Data, hashReader{log})
	switch {
	case err != nil:
		return err
	case entry.Index != index:
		return fmt.Errorf("it claims to be entry %d", entry.Index)
	case !slices.Equal(hashes, leaf.Hashes):
		return errors.New("it does not match the tree")
	case !erased && content.hash() != entry.Hash:
		return errors.New("its content does not match its hash")
	}
	return nil
}
