package console

import (
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const inProject = "/p/{project}"

var publicRoutes = map[string]handler{
	"GET /login":      (*request).loginPage,
	"POST /login":     does((*request).logIn),
	"GET /login/link": does((*request).followLink),
}

var routes = map[string]handler{
	"GET /{$}":       (*request).home,
	"POST /logout":   does((*request).logOut),
	"GET /projects":  (*request).projectsPage,
	"POST /projects": does((*request).createProject),
	"GET /users":     (*request).usersPage,
	"POST /users":    does((*request).changeUser),
	"GET /account":   (*request).accountPage,
	"POST /account":  (*request).createToken,

	"GET " + inProject:                      (*request).overviewPage,
	"POST " + inProject + "/drop":           does((*request).dropProject),
	"GET " + inProject + "/tables":          (*request).tablesPage,
	"GET " + inProject + "/source":          (*request).sourcePage,
	"POST " + inProject + "/source":         does((*request).showTables),
	"GET " + inProject + "/cubes":           (*request).cubesPage,
	"GET " + inProject + "/cubes/{cube}":    (*request).cubePage,
	"POST " + inProject + "/cubes/{cube}":   does((*request).changeCube),
	"GET " + inProject + "/design":          (*request).openDesign,
	"POST " + inProject + "/design":         (*request).editDesign,
	"POST " + inProject + "/design/save":    does((*request).saveDesign),
	"GET " + inProject + "/jobs":            (*request).jobsPage,
	"GET " + inProject + "/jobs/{job}":      (*request).jobPage,
	"POST " + inProject + "/jobs/{job}":     does((*request).steerJob),
	"POST " + inProject + "/streams":        does((*request).resumeStream),
	"GET " + inProject + "/query":           (*request).queryPage,
	"POST " + inProject + "/query":          (*request).runQuery,
	"POST " + inProject + "/query/csv":      (*request).exportQuery,
	"POST " + inProject + "/query/saved":    does((*request).saveQuery),
	"POST " + inProject + "/query/fix":      does((*request).fixMiss),
	"GET " + inProject + "/advisor":         (*request).advisorPage,
	"POST " + inProject + "/advisor":        (*request).advise,
	"POST " + inProject + "/advisor/accept": does((*request).acceptProposals),
	"GET " + inProject + "/members":         (*request).membersPage,
	"POST " + inProject + "/members":        does((*request).setRole),

	"/": func(q *request) error {
		return sqlerr.New(pgerrcode.UndefinedObject, "there is no page at %s", q.r.URL.Path)
	},
}
