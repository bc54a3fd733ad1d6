//go:build !kerberos

package hive

const withKerberos = false
