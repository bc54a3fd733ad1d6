package hive

import (
	"context"
	"errors"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/driver"
)

const (
	// longestPause is between two questions to a server that answers them at once, rather than when the job ends.
	longestPause = 500 * time.Millisecond
	// quietTime is how long a job runs before its progress is shown.
	quietTime = time.Second
)

// operation is a statement on the server.
type operation struct {
	*conn
	handle  *hiveserver.TOperationHandle
	hasRows bool
	changed int64
}

// await returns an operation once its job has finished.
func (c *conn) await(ctx context.Context, handle *hiveserver.TOperationHandle) (*operation, error) {
	op := &operation{conn: c, handle: handle}
	if err := op.watch(ctx, func() error { return op.poll(ctx) }); err != nil {
		if closing := op.Close(); errors.Is(closing, route.ErrLost) && !errors.Is(err, route.ErrLost) {
			err = route.Lost(err)
		}
		return nil, err
	}
	return op, nil
}

// watch does work that waits on the server. If ctx ends meanwhile, the job is cancelled over a second link.
func (op *operation) watch(ctx context.Context, work func() error) error {
	quiet := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), graceTime)
		defer cancel()
		// If this fails, closing the operation or the session stops the job.
		if second, err := op.dial(ctx); err == nil {
			context.AfterFunc(ctx, second.cut)
			_, _ = second.CancelOperation(context.WithoutCancel(ctx), &hiveserver.TCancelOperationReq{OperationHandle: op.handle})
		}
	})
	err := work()
	if stop() {
		return err
	}
	if <-quiet; errors.Is(err, route.ErrLost) {
		return route.Lost(ctx.Err())
	}
	return ctx.Err()
}

func (op *operation) poll(ctx context.Context) error {
	started, report, reported := time.Now(), driver.SettingsOf(ctx).Progress, false
	defer func() {
		if reported {
			report(driver.Progress{Label: op.server.Product, Share: 1, Elapsed: time.Since(started), Done: true})
		}
	}()
	request := &hiveserver.TGetOperationStatusReq{OperationHandle: op.handle, GetProgressUpdate: new(report != nil)}
	for {
		status, err := call(ctx, op.conn, op.link.GetOperationStatus, request)
		if err != nil {
			return err
		}
		switch status.GetOperationState() {
		case hiveserver.TOperationState_FINISHED_STATE:
			op.hasRows, op.changed = op.handle.HasResultSet || status.GetHasResultSet(), max(status.GetNumModifiedRows(), 0)
			return nil
		case hiveserver.TOperationState_CANCELED_STATE, hiveserver.TOperationState_CLOSED_STATE:
			return errors.New("the statement was cancelled on the server")
		case hiveserver.TOperationState_TIMEDOUT_STATE:
			return errors.New("the statement ran into the server's time limit")
		case hiveserver.TOperationState_ERROR_STATE, hiveserver.TOperationState_UKNOWN_STATE:
			return serverError(status.GetErrorMessage(), status.GetSqlState())
		}
		if elapsed := time.Since(started); report != nil && elapsed > quietTime {
			progress := driver.Progress{Label: op.server.Product, Share: -1, Elapsed: elapsed}
			if job := status.ProgressUpdateResponse; job != nil && job.Status != hiveserver.TJobExecutionStatus_NOT_AVAILABLE {
				progress.Share = job.ProgressedPercentage
			}
			report(progress)
			reported = true
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Since(started)/20, longestPause)):
		}
	}
}

// Close ends the operation, and its job if that still runs.
func (op *operation) Close() error {
	_, err := call(ended(), op.conn, op.link.CloseOperation, &hiveserver.TCloseOperationReq{OperationHandle: op.handle})
	return err
}
