package lbc

import "fmt"

// Chart 1.y.z holds controller 2.y.z, and from 3.0 their numbers agree. So no chart is numbered 2.y.z.

// InChart returns the controller that the chart with this number holds, or false if none has it.
func InChart(chart Version) (Version, bool) {
	switch {
	case !chart.Known() || chart.number.Major() == 2:
		return Version{}, false
	case chart.number.Major() == 1:
		return ParseVersion(fmt.Sprintf("2.%d.%d", chart.number.Minor(), chart.number.Patch())), true
	}
	return chart, true
}

// Chart returns the number of the chart that holds the controller.
func (v Version) Chart() string {
	if v.Known() && v.number.Major() == 2 {
		return fmt.Sprintf("1.%d.%d", v.number.Minor(), v.number.Patch())
	}
	return v.String()
}
