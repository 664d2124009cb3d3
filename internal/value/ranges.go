package value

// Set is a set of values of one type that has an order, as the ranges that it holds.
type Set struct {
	Ranges []Range // ascending, disjoint and not empty
	Null   bool    // whether NULL is a member
}

// Range is the values between two bounds, by Compare. A NULL bound is no bound.
type Range struct {
	Low, High         Value
	LowOpen, HighOpen bool // whether the bound itself is left out
}
