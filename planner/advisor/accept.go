package advisor

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

// idOf packs a model into a word.
func idOf(model modelfile.Model) string {
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_ = json.NewEncoder(packer).Encode(model) // a model holds only text, and a buffer takes all of it
	_ = packer.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

func unpack(id string, limit int) ([]byte, error) {
	packed, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil {
		return nil, err
	}
	unpacker, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(unpacker, int64(limit)+1))
}

// Proposed gives the models of some proposals' IDs. Anyone can make up an ID, so they deserve no more trust than their sender.
func Proposed(ids []string) (models []modelfile.Model, err error) {
	room := projectfile.MaxBytes
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		var model modelfile.Model
		data, err := unpack(id, room)
		if room -= len(data); room < 0 {
			return nil, sqlerr.New(pgerrcode.ProgramLimitExceeded, "the proposals are larger than a project file may be")
		} else if err != nil || json.Unmarshal(data, &model) != nil {
			return nil, sqlerr.New(pgerrcode.UndefinedObject, "there is no proposal %.40q", id).WithHint("Ask for advice, and give the whole id of a proposal.")
		}
		models = append(models, model)
	}
	return slices.SortedFunc(slices.Values(models), func(a, b modelfile.Model) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Accepted gives a project's file with some proposed models.
func Accepted(project *catalog.Project, models []modelfile.Model) (string, error) {
	if len(models) == 0 {
		return "", sqlerr.New(pgerrcode.InvalidParameterValue, "no proposal is named")
	}
	for _, model := range models {
		if cube := project.Cube(model.Name); cube != nil && !cube.Learned {
			return "", sqlerr.New(pgerrcode.DuplicateObject, "the project already has a cube named %s", cube.Name)
		}
	}
	return projectfile.AddModels(project.Path, project.Text, write(models...))
}
