package plotting_test

import "github.com/rowmill/rowmill/plotting"

// In these examples, show prints a chart's description and compares its picture with the one in docs/charts.

func ExampleBox() {
	show("box", plotting.Box(flights(), "air_time").By("origin").Horizontal().
		Title("Time in the air, by airport").YLabel("minutes"))
	// Output:
	// Box plot of air_time by origin: Time in the air, by airport
	// 9,430 missing values of air_time skipped.
	// 2,639 outliers in all, drawn as 135 dots where they crowd.
}

func ExampleChart_Color() {
	show("box-grouped", plotting.Box(weather(), "temp").By("month").Color("origin").
		Title("Temperature through the year").YLabel("°F"))
	// Output:
	// Box plot of temp by month and origin: Temperature through the year
	// 1 missing value of temp skipped.
}

func ExampleHistogram() {
	show("histogram", plotting.Histogram(flights(), "air_time").Color("origin").Title("Time in the air"))
	// Output:
	// Histogram of air_time by origin: Time in the air
	// 9,430 missing values of air_time skipped.
}

func ExampleChart_Edges() {
	show("histogram-edges", plotting.Histogram(flights(), "air_time").Edges(20, 40, 60, 90, 120, 180, 240, 360, 480))
	// Output:
	// Histogram of air_time
	// 9,430 missing values of air_time skipped.
	// 702 values outside the bins.
}

func ExampleBinned() {
	centres := rows("centre int64, n int64", []any{10, 5}, []any{20, 30}, []any{40, 20})
	show("binned", plotting.Binned(centres.BinsFromCentres("centre, n")).Size(12, 8))
	// Output: Histogram of value
}

func ExampleLine() {
	show("line", plotting.Line(flights(), "make_date(year, month, day) as date", "count(*) as flights").
		Color("origin").YFrom(0).Title("Departures each day"))
	// Output:
	// Line chart of flights by date and origin: Departures each day
}

func ExampleBar() {
	show("bar", plotting.Bar(flights(), "carrier", "").Color("origin").Stacked().SortByValue().Title("Flights by carrier"))
	// Output:
	// Bar chart of count by carrier and origin: Flights by carrier
}

func ExampleScatter() {
	show("scatter", plotting.Scatter(weather(), "temp", "dewp").Title("Dew point against temperature"))
	// Output:
	// Scatter plot of dewp against temp: Dew point against temperature
	// 26,114 rows, drawn as a dot for each occupied cell of a grid.
	// 1 missing value of temp or dewp skipped.
}

func ExampleHeatmap() {
	show("heatmap", plotting.Heatmap(flights().Filter("hour >= 5"), "hour", "month", "avg(dep_delay) as minutes").
		Title("Delay builds up through the day"))
	// Output:
	// Heat map of minutes by hour and month: Delay builds up through the day
}

func ExampleChart_Facet() {
	show("facets", plotting.Bar(flights(), "month", "avg(arr_delay) as delay").Facet("origin").Title("Mean arrival delay"))
	// Output:
	// Bar chart of delay by origin and month: Mean arrival delay
}
