// Command gen writes the tables through which the interpreter calls compiled packages. It runs in the directory of
// package symbols and writes the table of rowmill's own packages or, with -std, the standard library's data.
package main

import (
	"flag"
	"log"
	"os"
)

func main() {
	std := flag.Bool("std", false, "write the standard library's table, types and documentation")
	flag.Parse()
	generate := writeRowmill
	if *std {
		generate = writeStd
	}
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func writeRowmill() error {
	source, err := rowmillTable(os.DirFS("../../.."))
	if err != nil {
		return err
	}
	return os.WriteFile("table.go", source, 0o644)
}
