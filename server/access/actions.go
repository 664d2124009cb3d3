package access

import "github.com/cubist-db/cubist/catalog"

// Action is something that a user may be allowed to do.
type Action struct {
	// Name completes "permission denied to".
	Name string
	// Needs is the least role on the project. Without one, and but for LogIn, only a server administrator may do it.
	Needs catalog.Role
}

// LogIn is all that it takes to see one's own record, and to change one's own password and tokens.
var LogIn = Action{Name: "log in"}

// The actions on a project.
var (
	Query = Action{"query", catalog.QueryRole}
	// View covers tables, models, cubes, cuboids, segments, and one's own queries.
	View = Action{"view the project", catalog.QueryRole}

	// Build covers refresh and merge.
	Build    = Action{"build cubes", catalog.OperationRole}
	Verify   = Action{"verify cubes", catalog.OperationRole}
	ViewJobs = Action{"view jobs", catalog.OperationRole}
	SteerJob = Action{"steer jobs", catalog.OperationRole}

	// Design covers changing models and cubes, and enabling, disabling and purging cubes.
	Design = Action{"change models and cubes", catalog.ManagementRole}
	// ViewDefinition shows the project's file, without secrets.
	ViewDefinition = Action{"view the project file", catalog.ManagementRole}
	// ViewQueries shows what all users have asked, and what is derived from that.
	ViewQueries = Action{"view other users' queries", catalog.ManagementRole}

	Grant = Action{"grant and revoke roles", catalog.AdminRole}
	// Configure covers what a project may cost its source.
	Configure = Action{"change the project's limits", catalog.AdminRole}
)

// The actions of a server administrator.
var (
	// ChooseSource covers adding a project, making a table visible, and using ${NAME}.
	ChooseSource      = Action{Name: "choose a source, make a table visible or use ${NAME}"}
	DropProject       = Action{Name: "drop a project"}
	ManageUsers       = Action{Name: "manage users"}
	ExceedBuildLimits = Action{Name: "give a build more memory or workers than the server's settings"}
	// Operate covers backups, diagnosis, and the sessions of other users.
	Operate = Action{Name: "operate the server"}
)
