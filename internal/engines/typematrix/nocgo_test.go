//go:build !cgo

package typematrix

var engines = []engine{postgres, mysql, mariadb, sqlite}
