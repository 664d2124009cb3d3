package distinct

import (
	"os"
	"path/filepath"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// Usage is the codes of a dictionary that are in use.
type Usage struct{ codes roaring.Bitmap }

// Add takes in the codes of a state.
func (u *Usage) Add(s *State) { u.codes.Or(s.codes.Bitmap()) }

// Name is the same for the measures that share a dictionary.
func (r Ref) Name() string { return r.name }

// Exists reports whether the dictionary has a file. That of small integers never does.
func (r Ref) Exists() bool {
	_, err := os.Stat(filepath.Join(r.dir.path, r.name))
	return err == nil
}

// Compact removes the values that are not in use, if they are a quarter of all and no build is adding any. Each leaves
// an empty record, so that no code changes or is given out again.
func (r Ref) Compact(used *Usage) error {
	d := r.Dictionary()
	r.dir.mu.Lock()
	if r.dir.held[r.name] > 0 || !d.mu.TryLock() {
		r.dir.mu.Unlock()
		return nil
	}
	r.dir.mu.Unlock()
	defer d.mu.Unlock()
	if d.broken != nil {
		return nil
	}
	used.codes.RemoveRange(0, firstEntry)
	return disk.Guard(func() error { return d.compact(&used.codes) })
}

func (d *Dictionary) compact(used *roaring.Bitmap) error {
	// Entries that a failed build left uncommitted are not in this, and are dropped.
	old, values := log{fs: d.log.fs, path: d.log.path}, uint64(0)
	defer old.close()
	err := old.open(func(offset int) error {
		if record, _ := old.record(offset); len(record) > 0 {
			values++
		}
		return nil
	})
	if err != nil || values == 0 || 4*used.GetCardinality() > 3*values {
		return err
	}
	next := log{fs: old.fs, path: old.path + ".next", generation: old.generation}
	defer next.close()
	code := uint32(firstEntry)
	err = old.each(func(offset int) error {
		record, _ := old.record(offset)
		if !used.Contains(code) {
			record = nil
		}
		if code++; next.append(record) > next.written()+frameSize {
			return next.flush()
		}
		return nil
	})
	if err == nil {
		err = next.commit()
	}
	if err == nil {
		err = next.fs.Rename(next.path, old.path)
	}
	if err != nil {
		_ = next.fs.Remove(next.path) // or else by the next sweep
		return err
	}
	d.clear()
	d.loaded = false
	d.compactions++
	return disk.SyncDir(old.fs, filepath.Dir(old.path))
}
