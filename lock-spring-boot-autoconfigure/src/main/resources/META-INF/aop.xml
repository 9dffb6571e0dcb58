<aspectj>
	<aspects>
		<aspect name="dev.distlock.internal.aop.LockAspect"/>
	</aspects>
</aspectj>
