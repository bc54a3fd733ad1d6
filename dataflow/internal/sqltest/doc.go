// Package sqltest tests the whole engine through SQL, with DuckDB as the judge. It has no code but its tests.
//
// The transcripts in testdata/corpus run under every hostile setting, and in DuckDB. Their commands are:
//
//	table name=t     keeps the result of the query as the table t;
//	                 the argument "large" softens the settings for the rest of the file
//	query            shows the rows, sorted unless the argument "ordered" is given;
//	                 the argument "own" marks a documented difference from DuckDB
//	error            shows the error of a query that must fail
//	plan             shows the optimised plan
//
// go test -rewrite fills in the results. ROWMILL_QUERIES sets how many random queries must agree with DuckDB,
// and ROWMILL_SEED the first seed. To narrow a failure down, ROWMILL_QUERY runs one query on that seed's tables.
package sqltest
