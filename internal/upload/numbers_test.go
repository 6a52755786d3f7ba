package upload

import "testing"

func TestPlacesAreThoseThatANumberNeeds(t *testing.T) {
	for number, want := range map[string]int{
		"": 0, "12": 0, "1200": 0, "12.": 0, "12.500": 1, "-0.001": 3, ".5": 1, "0.000": 0, "NaN": 0,
		"1e3": 0, "1e-3": 3, "1500e-3": 1, "1.25e1": 1, "1.25E+2": 0, "1.50e-1": 2,
	} {
		if got := Places(number); got != want {
			t.Errorf("Places(%q) = %d, want %d", number, got, want)
		}
	}
}
