from django.http import HttpResponse

from core.pages import bind
from experts.auth import Request
from qc import faults, forms
from workflow.access import Access
from workflow.pages import form_page, form_view, task_view

report = form_view(
    forms.ReportForm,
    faults.report,
    heading="Report a fault",
    button="Report it",
    done="Thank you. An independent QC member will rule on your report.",
)
dismiss = form_view(
    forms.DismissForm,
    faults.dismiss,
    heading="Dismiss the report",
    button="Dismiss",
    done="The report is dismissed.",
)
mark_repaired = form_view(
    forms.RepairedForm,
    faults.mark_repaired,
    heading="Close the report as repaired",
    button="Mark as repaired",
    done="The report is closed.",
)


@task_view
def quarantine(request: Request, access: Access) -> HttpResponse:
    return form_page(
        request,
        access,
        bind(forms.QuarantineForm, request, access=access, initial=request.GET.dict()),
        faults.quarantine,
        done="It is in quarantine.",
        heading="Quarantine",
        lead="It leaves the pool at once. Past releases stay as they were.",
        button="Quarantine",
        danger=True,
    )


@task_view
def lift(request: Request, access: Access) -> HttpResponse:
    return form_page(
        request,
        access,
        bind(forms.LiftForm, request, access=access, initial=request.GET.dict()),
        faults.lift,
        done="The quarantine is lifted.",
        heading="Lift a quarantine",
        lead="For a false alarm. It goes back to where it stood. The reason given for the "
        "quarantine is dismissed, and any earlier report that it upheld is open again.",
        button="Lift it",
    )


@task_view
def repair(request: Request, access: Access) -> HttpResponse:
    return form_page(
        request,
        access,
        bind(forms.SendBackForm, request, access=access),
        faults.repair,
        done="The task has gone for repair.",
        then=access.task.get_absolute_url(),
        heading="Send the task for repair",
        lead="All its variants are out of the pool until QC admits it again. Review sees it "
        "again only if its description, software or deliverable changes.",
        button="Send for repair",
    )
