package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/rowmill/rowmill/install/testenv"
)

const (
	readingsPerMeter = 25_730
	meterRows        = 6840 * readingsPerMeter

	readings     = `read_csv('File*.txt', delim = ' ', header = false, columns = 'meter int, code int, kwh double')`
	duckReadings = `read_csv('File*.txt', delim = ' ', header = false, auto_detect = false, columns = {meter: 'int', code: 'int', kwh: 'double'})`
)

// writeMeters has the study's own notebook generate its files.
func writeMeters(ctx context.Context, rows int) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	study := exec.CommandContext(ctx, "go", "run", "./cmd/rowmill", "run", "notebooks/meters.ipynb", "--memory", "2GB",
		"-p", fmt.Sprint("meters=", max(rows/readingsPerMeter, 28)), "-p", "folder="+folder)
	study.Dir, study.Stderr = testenv.Root(), os.Stderr
	return study.Run()
}

var sortByTimeCase = benchCase{
	Name: "sort by time", Ordered: "code",
	SQL: "select * from " + readings + " order by code", DuckSQL: "select * from " + duckReadings + " order by code",
}

// keyFiguresCase is stage 1 of notebooks/meters.ipynb: from the text files to the 34 figures of each meter.
func keyFiguresCase() benchCase {
	var sums, means, shares strings.Builder
	for day := 1; day <= 7; day++ {
		fmt.Fprintf(&means, ", avg(kwh) filter (where isodow(date) = %[1]d) as day%[1]d", day)
		fmt.Fprintf(&shares, ", 100 * day%[1]d / weekly as day%[1]d_pct", day)
	}
	for band := range 6 {
		fmt.Fprintf(&sums, ", coalesce(sum(kwh) filter (where band = %[1]d), 0) as band%[1]d", band)
		fmt.Fprintf(&means, ", avg(band%[1]d) as band%[1]d", band)
		fmt.Fprintf(&shares, ", 100 * band%[1]d / daily as band%[1]d_pct", band)
	}
	query := `with clock as (
			select day, slot, case when day in (298, 669) and slot >= 5 then slot - 3 when day = 452 and slot = 4 then 1 else slot - 1 end // 2 as h
			from range(195, 731) d(day), range(1, 51) s(slot)
			where (slot <= 48 or day in (298, 669)) and not (day = 452 and slot in (2, 3))),
		calendar as (
			select cast(day * 100 + slot as int) as code, date '2008-12-31' + cast(day as int) as date, cast(pow(2, h) as int) as hour_bit,
				case when h < 7 or h >= 21 then 5 when h >= 17 then 4 when h >= 15 then 3 when h >= 13 then 2 when h >= 9 then 1 else 0 end as band
			from clock),
		days as (
			select meter, date, sum(kwh) as kwh, bit_or(hour_bit) as hours` + sums.String() + `
			from ` + readings + ` join calendar using (code) group by meter, date),
		figures as (
			select meter, sum(kwh) as total, sum(kwh) / count(distinct year(date)) as yearly,
				sum(kwh) / count(distinct date_trunc('month', date)) as monthly, sum(kwh) / count(distinct date_trunc('week', date)) as weekly,
				avg(kwh) as daily, sum(kwh) / sum(bit_count(hours)) as hourly,
				avg(kwh) filter (where isodow(date) <= 5) as business_day, avg(kwh) filter (where isodow(date) > 5) as weekend_day` + means.String() + `
			from days group by meter)
		select *` + shares.String() + ` from figures`
	return benchCase{Name: "key figures", SQL: query, DuckSQL: strings.Replace(query, readings, duckReadings, 1)}
}
