package builder

import "github.com/cubist-db/cubist/catalog"

// Forecast is what building a cube is expected to give.
type Forecast struct {
	// Candidates counts the cuboids that the groups allow. With More, there are too many to count.
	Candidates  int
	More        bool
	Cuboids     int
	Rows, Bytes int64
}

// Foresee chooses a cube's cuboids as a build would, by the given estimate of their sizes.
func Foresee(cube *catalog.Cube, estimate func(attributes []int) catalog.Cuboid) (Forecast, error) {
	cuboids, err := chooseCuboids(cube, estimate)
	all, whole := listCandidates(cube.Groups, maxEstimates)
	forecast := Forecast{Candidates: max(len(all.list), len(cuboids)), More: !whole, Cuboids: len(cuboids)}
	for _, attributes := range cuboids {
		cuboid := estimate(attributes)
		forecast.Rows, forecast.Bytes = forecast.Rows+cuboid.Rows, forecast.Bytes+cuboid.Bytes
	}
	return forecast, err
}
