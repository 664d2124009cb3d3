package storage

// EstimateDistinct estimates the number of different keys among all cells from a sample, which has so many keys, of which
// so many occur once. It is Haas and Stokes's Duj1, and is exact if all cells are sampled.
func EstimateDistinct(sampled, keys, once int, all float64) float64 {
	n := float64(sampled)
	return n * float64(keys) / (n - float64(once) + float64(once)*n/all)
}
