package segment

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
)

// Version is the format of the files that this program writes, and the newest that it reads.
const Version = 1

// A file ends with its manifest, that manifest's length and checksum, and the magic. No version changes this.
const (
	magic       = "CUBISTSG"
	trailerSize = 16 + len(magic)
)

// Manifest lists the contents of a segment's file.
type Manifest struct {
	Version      int
	ID           string
	Dictionaries map[int]*Dictionary // by attribute
	Cuboids      []*Cuboid
	// Distinct says, by measure, how much of a shared dictionary the cells refer to.
	Distinct map[int]distinct.Mark `json:",omitempty"`
}

func (m *Manifest) encode() ([]byte, error) {
	text, err := json.Marshal(m)
	trailer := binary.LittleEndian.AppendUint64(nil, uint64(len(text)))
	trailer = binary.LittleEndian.AppendUint64(trailer, xxh3.Hash(text))
	return append(append(text, trailer...), magic...), err
}

// fits reports whether each member is within a file of that size, and is large enough for the entries that it claims.
func (m *Manifest) fits(size int64) bool {
	holds := func(member Member, entries int) bool {
		return entries >= 0 && int64(entries) <= member.Length && member.Length <= size && member.Offset >= 0 && member.Offset <= size-padded(member.Length)
	}
	for _, d := range m.Dictionaries {
		if d == nil || !holds(d.Member, d.Codes) {
			return false
		}
	}
	return !slices.ContainsFunc(m.Cuboids, func(cuboid *Cuboid) bool {
		return cuboid == nil || slices.ContainsFunc(cuboid.Chunks, func(chunk *Chunk) bool { return chunk == nil || !holds(chunk.Member, chunk.Rows) })
	})
}

// File is a sealed segment that is open for reading.
type File struct {
	Manifest
	pack *Pack
	data []byte
}

func openFile(fs disk.FS, path, id string) (*File, error) {
	f := &File{pack: &Pack{id: id}}
	handle, err := fs.Open(path, os.O_RDONLY)
	if errors.Is(err, os.ErrNotExist) {
		return nil, f.pack.damage(errors.New("its file is missing"))
	} else if err != nil {
		return nil, err
	}
	defer handle.Close() // the mapping is enough, and there may be more segments than descriptors
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	f.pack.file = &disk.Mapped{File: handle}
	if f.data, err = f.pack.file.Bytes(info.Size()); err == nil {
		err = f.readManifest()
	}
	if err != nil {
		f.pack.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) readManifest() error {
	text, err := f.manifestText()
	if err != nil {
		return err
	}
	// A newer manifest may have any shape, so its version counts for more than an error in the rest.
	err = json.Unmarshal(text, &f.Manifest)
	switch {
	case f.Version > Version:
		return fmt.Errorf("segment %s has format version %d, but this Cubist reads none after %d: upgrade Cubist",
			f.pack.id, f.Version, Version)
	case err != nil:
		return f.pack.damage(err)
	case f.ID != f.pack.id:
		return f.pack.damage(fmt.Errorf("its file holds segment %s", f.ID))
	case !f.fits(int64(len(f.data))):
		return f.pack.damage(errors.New("its manifest does not fit its file"))
	}
	for _, d := range f.Dictionaries {
		d.pack = f.pack
	}
	for _, cuboid := range f.Cuboids {
		for _, chunk := range cuboid.Chunks {
			chunk.pack = f.pack
		}
	}
	return nil
}

func (f *File) manifestText() (text []byte, err error) {
	var checksum uint64
	err = disk.Guard(func() error {
		if !f.whole() {
			return errCutShort
		}
		end := uint64(len(f.data) - trailerSize)
		length := min(binary.LittleEndian.Uint64(f.data[end:]), end)
		text, checksum = slices.Clone(f.data[end-length:end]), binary.LittleEndian.Uint64(f.data[end+8:])
		return nil
	})
	switch {
	case err != nil:
		return nil, f.pack.damage(errCutShort)
	case xxh3.Hash(text) != checksum:
		return nil, f.pack.damage(errors.New("its manifest does not match its checksum"))
	}
	return text, nil
}

func (f *File) whole() bool {
	return len(f.data) >= trailerSize && string(f.data[len(f.data)-len(magic):]) == magic
}

// CheckLength notices at almost no cost that the file was cut short since it was opened. Without it, the rest of the last
// page would read as zeros. It must be called under disk.Guard.
func (f *File) CheckLength() error {
	if !f.whole() {
		return f.pack.damage(errCutShort)
	}
	return nil
}

// Check verifies every byte of the file.
func (f *File) Check() error {
	if _, err := f.manifestText(); err != nil {
		return err
	}
	for _, d := range f.Dictionaries {
		if _, err := f.pack.verify(d.Member); err != nil {
			return err
		}
	}
	for _, cuboid := range f.Cuboids {
		for _, chunk := range cuboid.Chunks {
			if _, err := f.pack.verify(chunk.Member); err != nil {
				return err
			}
		}
	}
	return nil
}

// Cuboid finds the cuboid with exactly the given attributes, which is most likely the one at index.
func (f *File) Cuboid(attributes []int, index int) (*Cuboid, error) {
	for i := range f.Cuboids {
		if cuboid := f.Cuboids[(index+i)%len(f.Cuboids)]; slices.Equal(cuboid.Attributes, attributes) {
			return cuboid, nil
		}
	}
	return nil, f.pack.damage(fmt.Errorf("it has no cuboid of attributes %v", attributes))
}

// Blame turns a disk.Fault into the damage that caused it, if one of the files has any.
func Blame(err error, files []*File) error {
	if _, isFault := errors.AsType[*disk.Fault](err); !isFault {
		return err
	}
	for _, file := range files {
		if damage := file.Check(); damage != nil {
			return damage
		}
	}
	return err
}
